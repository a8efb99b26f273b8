"""Recognises, from a case's calls, the faults of NVIDIA's driver 580 that docs/driver-faults.md describes.

Each was confirmed by a hand-written program, so a violation that has one of them needs no further explanation.
"""

import collections
import re

from hardware import Checks, Json, is_hopper

UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20}
LARGEST_FAULTY_UPLOAD = 24 << 10
LARGEST_FAULTY_MEMSET = 8 << 10
LARGEST_HARMLESS_TRANSFER = 4 << 10

Calls = dict[str, str]  # by the name of a location or a queue, or the path of a step


def bytes_of(call: str) -> int:
    """A call on a cell names no size."""
    size = re.search(r"(\d+) (B|KiB|MiB)\b", call)
    return int(size[1]) * UNITS[size[2]] if size else 8


def has_upload_beside_null_stream(calls: Calls) -> bool:
    kinds = ("the null stream", "blocking stream")
    if not all(any(text.startswith(kind) for text in calls.values()) for kind in kinds):
        return False
    for path, call in calls.items():
        copy = re.match(r"\w+Memcpy(?:2D)?Async\((\w+)[ +\d]*, (\w+)", call)
        if not copy or not calls[path.partition(".")[0]].startswith(kinds):
            continue
        to, source = calls[copy[1]], calls[copy[2]]
        is_upload = re.search(r"cuMemAlloc|hipMalloc\b", to) and re.search(r"Host(Alloc|Malloc|Register)", source)
        if is_upload and bytes_of(call) <= LARGEST_FAULTY_UPLOAD:
            return True
    return False


def has_small_disabled_memset(calls: Calls) -> bool:
    disabled = [call for call in calls.values() if re.search("Memset.*disabled", call)]
    return any(bytes_of(call) <= LARGEST_FAULTY_MEMSET for call in disabled)


def has_large_transfer_before_execution_barrier(calls: Calls) -> bool:
    steps = list(calls.values())
    return any(
        re.match("vkCmd(Fill|Copy)Buffer", transfer)
        and bytes_of(transfer) > LARGEST_HARMLESS_TRANSFER
        and re.fullmatch(r"vkCmdPipelineBarrier.*: [^()]*", barrier)
        and "memory" not in barrier
        for transfer, barrier in zip(steps, steps[1:])
    )


def has_release_after_global_proxy_fence(calls: Calls) -> bool:
    steps = list(calls.values())
    return any(step.startswith("cp.async.bulk(") for step in steps) and any(
        fence == "fence for the async proxy, in global memory" and re.match(r"atomic store.*release, scope \.cta", then)
        for fence, then in zip(steps, steps[1:])
    )


def neighbouring_steps(calls: Calls) -> list[tuple[str, str]]:
    """Each step with the next of its thread."""
    steps = [(path.partition(".")[0], call) for path, call in calls.items() if ".steps[" in path]
    return [(first, then) for (agent, first), (other, then) in zip(steps, steps[1:]) if agent == other]


def has_block_fence_after_wider_load(calls: Calls) -> bool:
    wider_read = r"\w+ = atomic \w+\(.*, relaxed, scope (\.cluster|\.gpu|\.sys|Device)"
    fence = r"fence, (seq_cst, scope \.cta|(acquire|acq_rel), scope Workgroup)"
    return any(re.match(wider_read, first) and re.match(fence, then) for first, then in neighbouring_steps(calls))


def blocks_that_touch(calls: Calls, cell: str) -> set[str]:
    threads = {path.partition(".")[0] for path, call in calls.items() if re.search(rf"\({re.escape(cell)}[,)]", call)}
    return {place for thread in threads for place in re.findall(r"cluster \d+, block \d+", calls.get(thread, ""))}


def has_wide_atomic_in_shared_memory_of_cluster(calls: Calls) -> bool:
    atomics = (re.search(r"(?:atomic|reduction) (?:and|or|xor|min|max)\((\w+)", call) for call in calls.values())
    cells = {atomic[1] for atomic in atomics if atomic}
    wide_and_shared = (cell for cell in cells if calls.get(cell, "").startswith("64-bit cell, shared memory"))
    return any(len(blocks_that_touch(calls, cell)) > 1 for cell in wide_and_shared)


def has_two_loads_of_shared_word(calls: Calls) -> bool:
    load = r"\w+ = atomic load\((\w+)\), relaxed, scope (?:Workgroup|Device)"
    pairs = ((re.match(load, first), re.match(load, then)) for first, then in neighbouring_steps(calls))
    return any(first and then and first[1] == then[1] and "shared memory" in calls[first[1]] for first, then in pairs)


def known_fault(lowering: list[str]) -> str | None:
    calls = dict(line.split(": ", 1) for line in lowering if ": " in line)
    faults = {
        "a small upload passes the null stream": has_upload_beside_null_stream,
        "a disabled memset loses its order": has_small_disabled_memset,
        "a release does not wait for a proxy fence": has_release_after_global_proxy_fence,
        "an execution barrier misses a shader": has_large_transfer_before_execution_barrier,
        "a block's fence does not wait for a load": has_block_fence_after_wider_load,
        "a 64-bit atomic in another block's shared memory is not atomic": has_wide_atomic_in_shared_memory_of_cluster,
        "two loads of shared memory change places": has_two_loads_of_shared_word,
    }
    return next((name for name, is_in in faults.items() if is_in(calls)), None)


def expect_no_new_fault(checks: Checks, target: Json, results: list[Json]) -> None:
    def fault_of(result: Json) -> str | None:
        # On another card the same calls would be a new finding.
        return known_fault(result["lowering"]) if is_hopper(target) else None

    failed = [each for each in results if each["status"] in ("timeout", "crashed", "error")]
    violations = [each for each in results if each["verdict"] == "violation"]
    for what, found in (("runner failed", failed), ("violation", violations)):
        new = [f"{each['case']} {each['reason']}" for each in found if not fault_of(each)]
        checks.expect(f"{target['id']}: no {what}, but by a known fault", new)
    for fault, cases in collections.Counter(filter(None, map(fault_of, failed + violations))).items():
        checks.remark(f"{fault}: {cases} cases")
