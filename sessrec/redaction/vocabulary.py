"""The words that tell of a secret nearby, in the major languages, as lower-case patterns."""

from sessrec.redaction.values import regex


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _any_of(anywhere: str, stems: str, words: str) -> str:
    """Return a pattern for parts of words, for `stems` that begin one, and for whole `words`."""
    at_start = [*stems.split(), *(f"{word}(?![a-z])" for word in words.split())]
    # Trying the long list only where a word starts makes a search several times faster.
    word_start = r"(?<![a-z])(?![\x00-`{-\x7f])"
    return f"(?:{'|'.join(anywhere.split())}|{word_start}(?:{'|'.join(at_start)}))"


def mentions(text: str, *kinds: str) -> bool:
    """Tell whether the lower-case text has a word of any of these kinds."""
    return any(regex(kind).search(text) for kind in kinds)


PASSWORD = _any_of(
    anywhere="pass(?:wor[dt]|wd|phrase|code|ord)(?!less) assword: kennwort",
    stems="""mot.de.passe contrase[nñ]a palavra.passe wachtwoord has[lł][oae] l[oö]senord
    adgangskode salasana jelsz[oó] [sş]ifre kata.sandi m[aậ]t.kh[aẩ]u парол κωδικ סיסמ المرور
    كلمة.السر رمز گذرواژه पासवर्ड
    পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호""",
    words="pw pwd (?<!-)pass psk pin mdp senha clave parol[aeă] hesl[oa] sandi",
)
LOGIN = _any_of(
    anywhere=r"login signin(?!g) credential auth[(=]",
    stems="""log(?:ged|ging|s)?.?[io]n(?![a-z]) sign(?:ed|ing)?.?in(?![a-z]) authenticat anmeld
    angemeldet melde einlogg eingeloggt zugang identifiant connexion connecte[rz-] sesi[oó]n
    sess[aã]o credencia credenzial acceso acesso accesso accedi inlog logga logg.inn zalog logowan
    přihl kirjau giri[sş] đăng.nhập логин вход войти войди зайди увій вхід σύνδεσ התחבר الدخول ورود
    लॉग เข้าสู่ระบบ 登录 登入 登錄 登陆 账号 帳號 账户 ログイン サインイン アカウント 로그인 계정""",
    words=r"creds? log.(?:me.)?into wi-?fi wlan entrar? entre masuk auth(?=\W{1,4}[\"'])",
)
# These are common where there is no secret, so they count only beside an unmistakable password.
ACCOUNT = _any_of(
    anywhere=r"@[\w-]++\.[a-z]",
    stems="""user admin account connect auth secret token unlock crypt benutzer konto utilisateur
    compte usu[aá]rio cuenta utente gebruiker kullan пользовател 用户 ユーザー 사용자""",
    words="root key access conta ssh vpn rdp s?ftp smtp imap db database",
)
# Programs that take a password or store one.
PROGRAM = _any_of(
    anywhere="passwd securestring",
    stems="""mysql mariadb mongo redis-cli sqlplus sqlcmd sshpass ldap[a-z] smbclient rabbitmq
    mosquitto keytool jarsigner signtool openssl ssh-keygen ipmitool nmcli [wx]?freerdp rdesktop
    keychain cryptsetup clickhouse cqlsh cypher-shell influx net.use secrets?.(?:set|put) alias.set
    snmp[a-z] useradd usermod adduser cmdkey psexec schtasks ansible-vault""",
    words="""psql pg_[a-z]++ [io]sql bcp impdp expdp rman db2 curl wget httpie lftp ftp plink pscp
    gpg2? 7z[az]? zip(?!\\d) unzip rar unrar qpdf pdftk vault restic borg rclone svn cifs sudo.-s
    vnc[a-z]*+ kinit openconnect""",
)
KEY = _any_of(
    anywhere="(?:key|token|secret)s?(?![a-z]) schl[uü]ssel",
    stems="""ключ токен секрет 密钥 密鑰 秘钥 令牌 キー トークン 토큰 키 مفتاح""",
    words="""credentials? creds bearer pat appid licen[sc]e seed salt cl[eé] clef jeton chave
    chiave llave sleutel klucz anahtar\\w?""",
)

# After one of these, a random string names a thing and unlocks nothing.
ID_WORDS = word_set(
    """id ids uid uuid guid ulid cid did hash hashes sha md h digest checksum integrity fingerprint
    thumbprint etag w commit revision rev ref version nonce cursor state trace span request req
    address addr wallet tx txn transaction peer ipfs ipns base pub public pubkey publishable rsa ed
    nistp boundary d folders document spreadsheets playlist channel list track
    logo image icon utm content"""
)
ID_PREFIXES = word_set(
    """ses sess session thread conv conversation msg req resp run call toolu srvtoolu chatcmpl agent
    asst file batch org proj prj dpl team user usr acct cus sub price prod pi pm ch in cs evt seti
    txn plan task job order item fc rs pk"""
)
# A key or a token of one of these kinds finds a record.
LOOKUP_WORDS = word_set(
    """cache cached caching restore restored lookup index hash dedup dedupe unique object row record
    item entry map dict table column shard routing group lock redis s storage bucket blob content
    file artifact asset query job task message event trace correlation request composite document
    node chunk translation react duplicate missing public pub sort primary foreign partition
    idempotency page pagination continuation"""
)
