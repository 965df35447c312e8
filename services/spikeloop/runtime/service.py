"""One node as a real-time service: join, run each window at its release, leave."""

import asyncio
import gc
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from time import monotonic_ns

from spikeloop.errors import InputError
from spikeloop.nodes import Board, build_node
from spikeloop.nodes.tape import FAILED, Tape
from spikeloop.recipe import Recipe
from spikeloop.records import Manifest, Outcome
from spikeloop.records.writing import RUNS_FOLDER
from spikeloop.runtime.bus import bus_of
from spikeloop.runtime.endpoint import Endpoint
from spikeloop.runtime.logs import Backoff, log
from spikeloop.runtime.manifests import describe_part, describe_run
from spikeloop.runtime.outcomes import interrupted, model_error, write_error
from spikeloop.runtime.pinning import pin
from spikeloop.runtime.recorder import Recorder
from spikeloop.runtime.rejoin import check_one_run, recent_frames, unfinished_part
from spikeloop.runtime.signals import stop_signals
from spikeloop.runtime.telemetry import Telemetry
from spikeloop_protocol.messages import ProtocolError
from spikeloop_protocol.terms import Start

_TURN_AFTER_WINDOW_NS, _TURN_WHILE_WAITING_NS = 500_000, 2_000_000


class Service:
    def __init__(
        self, name: str, recipe: Recipe, out: Path | None, run_id: str, paced: bool
    ) -> None:
        """Compiles the node. `run_id` is a proposal; by default `out` follows the agreed one."""
        self.signal: int | None = None
        self.began = False
        self.out = out
        self._recipe, self._bus = recipe, bus_of(recipe)
        self._left_behind = unfinished_part(out, name) if out else None
        if self._left_behind:
            run_id = self._left_behind.header.run_id
        self._header = describe_run(recipe, run_id, "paced" if paced else "unpaced")
        self._board = Board(recipe)
        self._node = build_node(name, [recipe], self._board)
        self._tape = Tape(self._node, recipe.clock.steps)
        self._description = self._node.describe()
        self._missed, self._finished_ns = 0, 0

    async def run(self, cpu: int | None) -> Outcome:
        name, resuming = self._node.name, self._left_behind is not None
        with ExitStack() as held:
            endpoint = Endpoint(name, self._recipe, self._header, self._bus, resuming)
            held.enter_context(endpoint)
            for number in stop_signals():
                asyncio.get_running_loop().add_signal_handler(number, self._stop, endpoint, number)
            cpus = pin(self._recipe, name, cpu, held)
            gc.freeze()  # What exists by now is never scanned again.
            if not await endpoint.join():
                return await endpoint.leave()
            start = endpoint.member.start
            assert start
            try:
                recorder = self._open_part(endpoint, start, cpus, held)
            except OSError as error:
                endpoint.stop(write_error(name, error))
                return await endpoint.leave()
            self.began = True
            log.info("started", node=name, run_id=start.run_id, cpus=cpus, record=str(self.out))
            try:
                await self._run_windows(endpoint, recorder)
                recorder.save()
                recorder.complete(monotonic_ns())
            except OSError as error:
                endpoint.stop(write_error(name, error))
            outcome = await endpoint.leave()
            recorder.writer.manifest.dropped_messages = endpoint.member.dropped
            recorder.finish(outcome, max(0, self._finished_ns - start.origin_ns) / 1e9)
            log.info("ended", node=name, windows=recorder.writer.windows, missed=self._missed)
            return outcome

    async def _run_windows(self, endpoint: Endpoint, recorder: Recorder) -> None:
        """The whole life of a window."""
        member, lockstep, node = endpoint.member, endpoint.member.lockstep, self._node
        windows, deadline_ns = member.terms.windows, member.terms.window_ns
        turned_ns, reminders = 0, Backoff(monotonic_ns())
        while not member.ending and (window := lockstep.window) != windows:
            if not endpoint.exchange():
                if monotonic_ns() > turned_ns + _TURN_WHILE_WAITING_NS:
                    turned_ns = await _turn()
                continue

            began_ns, release_ns = monotonic_ns(), lockstep.release_ns
            wait_ns = max(0, lockstep.waited_until_ns - max(release_ns, lockstep.emitted_ns))
            self._board.hear(lockstep.inputs)
            try:
                node.step(window)
            except Exception as error:  # A user's model can fail in any way.
                return endpoint.stop(model_error(node.name, window, error))
            if (tape_status := self._tape.capture(window)) & FAILED:
                return endpoint.stop(model_error(node.name, window, self._tape.failure()))
            stepped_ns = monotonic_ns()
            try:
                endpoint.emit(node.pairs(), stepped_ns)
            except ProtocolError as error:
                return endpoint.stop(model_error(node.name, window, str(error)))
            if saving := tape_status or stepped_ns >= recorder.save_at_ns:
                recorder.save()
            self._finished_ns = finished_ns = monotonic_ns()

            recorder.timing_ns.extend(
                (began_ns - release_ns, wait_ns, stepped_ns - began_ns, finished_ns - began_ns)
            )
            endpoint.give_way(finished_ns)
            if saving:
                recorder.complete(finished_ns)
            if finished_ns >= recorder.look_at_ns:
                recorder.look_for_observers(finished_ns)
            if deadline_ns and finished_ns > release_ns + deadline_ns:
                self._missed += 1
                if reminders.due(finished_ns):
                    log.info(
                        "missing deadlines", node=node.name, window=window, missed=self._missed
                    )
            if finished_ns > turned_ns + _TURN_AFTER_WINDOW_NS:
                turned_ns = await _turn()

    def _open_part(
        self, endpoint: Endpoint, start: Start, cpus: list[int] | None, held: ExitStack
    ) -> Recorder:
        node = self._node
        self.out = out = self.out or RUNS_FOLDER / start.run_id
        check_one_run(out, start.run_id)
        manifest = self._continued_manifest(out, start, cpus) or describe_part(
            replace(self._header, run_id=start.run_id),
            node.name,
            self._tape.columns,
            self._description,
            cpus=cpus,
            origin_ns=start.origin_ns,
        )
        telemetry = Telemetry(endpoint, manifest)
        recorder = Recorder(out, manifest, node, self._tape, telemetry, start.frames_used)
        held.enter_context(self._bus.noted_in(out / node.name))
        if window := recorder.writer.windows:
            frames = recent_frames(out / node.name, window)
            endpoint.member.lockstep.resume(window, frames, monotonic_ns())
        telemetry.wanted()
        return recorder

    def _continued_manifest(
        self, out: Path, start: Start, cpus: list[int] | None
    ) -> Manifest | None:
        """A refusal here leaves the peers waiting, so that the user can still try again."""
        name, manifest = self._node.name, unfinished_part(out, self._node.name)
        if manifest is None and start.frames_used:
            raise InputError(f"run {start.run_id} is under way, but {out} has no part of {name}")
        if manifest and not self._node.resumable:
            raise InputError(f"{name} cannot rejoin, because its model is not `resumable`")
        if manifest and manifest.columns != self._tape.columns:
            raise InputError(f"{name} cannot rejoin with other [record] settings than it had")
        return manifest and replace(manifest, cpus=cpus, rejoins=manifest.rejoins + 1)

    def _stop(self, endpoint: Endpoint, signal: int) -> None:
        self.signal = self.signal or signal
        endpoint.stop(interrupted(self._node.name))


async def _turn() -> int:
    """Let the event loop handle signals. Its timers fire early, so they can't pace."""
    await asyncio.sleep(0)
    return monotonic_ns()
