"""Text for people to read, which forms and translation files keep under a secret's name."""

import re

from sessrec.redaction.name_kinds import split_name, word_set

_NOUNS = word_set(
    "password passwords passphrase passcode secret token key credentials pin "
    "passwort kennwort schlüssel passe clé jeton contraseña clave senha chave palavra-passe "
    "wachtwoord sleutel chiave hasło hasła klucz heslo lösenord adgangskode passord salasana "
    "jelszó parola parolă şifre sandi khẩu пароль пароля ключ токен κωδικός סיסמה المرور पासवर्ड"
)
# These scripts put no space between words.
_UNSPACED_NOUNS = ("密码", "密碼", "密钥", "令牌", "パスワード", "キー", "비밀번호", "รหัสผ่าน")
_FORM_WORDS = word_set(
    "enter please must required invalid incorrect cannot characters match forgot confirm choose "
    "too wrong weak repeat retype"
)
_PUNCTUATION = ".,:;!?¿¡()*…"


def _words(value: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in re.split(r"[ ']", value.lower()) if word]


def repeats_its_name(name: str, value: str, is_field: bool) -> bool:
    """True for `resetPassword: "Reset"` and for the constant `Password = "Password"`."""
    if value.islower() or not value.isascii() or not value.replace(" ", "").isalpha():
        return False
    if not is_field:
        return value == name and not name.isupper()
    if name.isupper():
        return split_name(value) == split_name(name)
    return set(split_name(value)) <= set(split_name(name))


def is_label(value: str, is_field: bool) -> bool:
    """True for "Forgot your password?", and for a lone "Password" in a field of a mapping.

    In an assignment a lone word is a weak password, and so is one in lower case anywhere.
    """
    if not value.isascii() and any(noun in value for noun in _UNSPACED_NOUNS):
        return not any(character.isdigit() for character in value)
    words = _words(value)
    if value[0].islower():
        return not _FORM_WORDS.isdisjoint(words) and not _NOUNS.isdisjoint(words)
    if len(words) == 1:
        return is_field and value.rstrip(":*").lower() in _NOUNS
    if not _FORM_WORDS.isdisjoint(words):
        return True
    has_digit = any(character.isdigit() for character in value)
    return not has_digit and not _NOUNS.isdisjoint(words)
