"""The plan for one repo: every layer's parts, through the one planner."""

from dataclasses import replace

from sessrec.base.paths import abbreviate
from sessrec.layers import agent_hooks, git_hooks, ignore, scripts
from sessrec.layers.target import Target
from sessrec.planner.apply import Plan
from sessrec.planner.compare import Scope, plan_files
from sessrec.planner.parts import Wanted
from sessrec.planner.receipt import Receipt, ReceiptFile


def _receipt_file(target: Target) -> ReceiptFile:
    common = target.home.common_dir
    names = {
        "tree" if one.git_dir == common else f"worktree/{one.git_dir.name}": one.top
        for one in target.checkouts
    }
    roots = sorted({"git": common, **names}.items(), key=lambda root: -len(root[1].parts))
    return ReceiptFile(common / "sessrec" / "installed.json", dict(roots))


def _sum_up_new_worktrees(target: Target, receipt: Receipt, plan: Plan) -> None:
    """Every file is missing from a worktree that came after the last sync, for that one reason."""
    if not target.checkouts[1:] or not receipt.files:
        return
    synced = {target.home, None, *map(target.checkout_of, receipt.files)}
    for file in plan.files:
        if (checkout := target.checkout_of(file.path)) and checkout not in synced:
            detail = f"the worktree {abbreviate(checkout.top)} is new, and lacks their files"
            fix = f"{plan.scope.sync()} && sessrec import  # which adds the sessions so far"
            file.findings = [
                replace(one, detail=detail, fix=fix) if one.state == "missing" else one
                for one in file.findings
            ]


def plan(target: Target, force: bool = False) -> Plan:
    receipt_file = _receipt_file(target)
    receipt = receipt_file.load()
    scope = Scope(target.home.top, target.name, force)
    wanted = Wanted()
    wanted.add(agent_hooks.wanted(target))
    wanted.add(git_hooks.wanted(target, receipt))
    wanted.add(scripts.wanted(target))
    files = plan_files(wanted.parts, receipt, scope, target.forbids)
    written = [file.path for file in files if file.after]
    ignores = plan_files(ignore.parts(target, written), receipt, scope, ignore_files=True)
    # Files are ignored before they appear, and until they are gone.
    files = [f for f in ignores if f.after] + files + [f for f in ignores if not f.after]
    result = Plan(scope, receipt_file, receipt, files, wanted.findings)
    _sum_up_new_worktrees(target, receipt, result)
    return result
