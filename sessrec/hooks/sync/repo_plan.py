"""Planning one repo: gathering every layer's parts and comparing them with its files."""

import os
from dataclasses import replace
from pathlib import Path

from sessrec.base.paths import abbreviate
from sessrec.hooks.layers import agent_hooks, git_hooks, hook_warnings, ignore, launcher, scripts
from sessrec.hooks.layers.target import Target
from sessrec.hooks.planner.apply import Plan
from sessrec.hooks.planner.compare import FilePlan, Scope, plan_files
from sessrec.hooks.planner.parts import Wanted
from sessrec.hooks.planner.receipt import RECEIPT_FILE, Receipt, ReceiptFile
from sessrec.hooks.recipe import takeover


def _receipt_file(target: Target) -> ReceiptFile:
    common_dir = target.home.common_dir
    roots = {"git": common_dir}
    for checkout in target.checkouts:
        if checkout.git_dir == common_dir:
            roots["tree"] = checkout.top
        else:
            roots[f"worktree/{checkout.git_dir.name}"] = checkout.top
    innermost_first = sorted(roots.items(), key=lambda root: -len(root[1].parts))
    return ReceiptFile(common_dir / RECEIPT_FILE, dict(innermost_first))


def _in_writing_order(files: list[FilePlan], ignore_files: list[FilePlan]) -> list[FilePlan]:
    """Order the writes so that files are ignored before they appear and until they are gone."""
    first = []
    last = []
    for file in ignore_files:
        if file.after:
            first.append(file)
        else:
            last.append(file)
    return first + files + last


def _sum_up_new_worktrees(target: Target, receipt: Receipt, plan: Plan) -> None:
    """Give all files missing from a worktree that is newer than the last sync the same finding."""
    if not target.other_checkouts or not receipt.files:
        return
    synced = {target.checkout_of(path) for path in receipt.files}
    for file in plan.files:
        checkout = target.checkout_of(file.path)
        if checkout is None or checkout == target.home or checkout in synced:
            continue
        detail = f"the worktree {abbreviate(checkout.top)} is new, and lacks their files"
        fix = f"{plan.scope.sync()} && sessrec import  # which adds the sessions so far"
        for index, finding in enumerate(file.findings):
            if finding.state == "missing":
                file.findings[index] = replace(finding, detail=detail, fix=fix)


def _to_ignore(target: Target, files: list[FilePlan], spares: list[str]) -> list[Path]:
    """Return our files, those that the runner may copy, and where Python caches either."""
    paths = [file.path for file in files if file.after]
    leaving = {file.path for file in files if file.new is None}
    # A worktree's copy must be ignored before it is there, even if the main checkout needs none.
    in_main = [target.home.top / name for name in spares]
    paths += [path for path in in_main if path in leaving or not os.path.lexists(path)]
    folders = dict.fromkeys(path.parent for path in paths if path.name.endswith(".py"))
    in_work_trees = [folder for folder in folders if target.checkout_of(folder)]
    return paths + [folder / "__pycache__" for folder in in_work_trees]


def plan(target: Target, force: bool = False) -> Plan:
    """Return the changes that would make a repo match its profile. Nothing is written."""
    receipt_file = _receipt_file(target)
    receipt = receipt_file.load()
    scripts.adopt_copies(target, receipt)
    scope = Scope(target.home.top, target.name, force)
    wanted = Wanted(launcher.spare_runner_parts(target))
    wanted.add(agent_hooks.wanted(target, receipt))
    takeover.replace_agent_hooks(target, wanted)
    wanted.add(takeover.bin_layer(target))
    own_lines = agent_hooks.lines_that_need_copies(target, receipt)
    wanted.add(scripts.wanted(target, wanted.parts, own_lines))
    wanted.parts += git_hooks.lefthook_spares(target)
    spares = scripts.spare_names(target, wanted.parts)
    wanted.parts += scripts.spare_list_parts(target, spares, wanted.parts)
    scripts.disown_tracked_copies(target, wanted.parts, receipt)
    replacing = takeover.git_parts(target)
    wanted.add(git_hooks.wanted(target, receipt, fills_worktrees=bool(spares), replacing=replacing))
    wanted.findings += hook_warnings.of_repo(target)
    files = plan_files(wanted.parts, receipt, scope, target.forbids)
    ignore_parts = ignore.parts(target, _to_ignore(target, files, spares))
    ignore_files = plan_files(ignore_parts, receipt, scope, ignore_files=True)
    files = _in_writing_order(files, ignore_files)
    result = Plan(scope, receipt_file, receipt, files, wanted.findings)
    _sum_up_new_worktrees(target, receipt, result)
    return result
