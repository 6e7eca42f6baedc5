"""The plan for one repo: every layer's pieces, through the one planner."""

from sessrec.layers import agent_hooks, git_hooks, ignore, scripts
from sessrec.layers.apply import Plan
from sessrec.layers.pieces import Wanted
from sessrec.layers.planner import Scope, plan_files
from sessrec.layers.receipt import ReceiptFile
from sessrec.layers.target import Target


def _receipt_file(target: Target) -> ReceiptFile:
    common = target.home.common_dir
    names = {
        "tree" if one.git_dir == common else f"worktree/{one.git_dir.name}": one.top
        for one in target.checkouts
    }
    roots = sorted({"git": common, **names}.items(), key=lambda root: -len(root[1].parts))
    return ReceiptFile(common / "sessrec" / "installed.json", dict(roots))


def plan(target: Target, force: bool = False) -> Plan:
    receipt_file = _receipt_file(target)
    receipt = receipt_file.load()
    scope = Scope(target.home.top, target.name, force, target.forbids)
    wanted = Wanted()
    wanted.add(agent_hooks.wanted(target))
    wanted.add(git_hooks.wanted(target, receipt))
    wanted.add(scripts.wanted(target))
    files = plan_files(wanted.pieces, receipt, scope)
    written = [file.path for file in files if file.after]
    ignores = plan_files(ignore.pieces(target, written), receipt, scope, ignore_files=True)
    # Files are ignored before they appear, and until they are gone.
    files = [f for f in ignores if f.after] + files + [f for f in ignores if not f.after]
    return Plan(scope, receipt_file, receipt, files, wanted.findings)
