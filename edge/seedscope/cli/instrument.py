"""The commands that run the rig."""

import json
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from seedscope.cli.logged import data_folder, open_store
from seedscope.cli.options import DataDirOption, JsonOption
from seedscope.core.errors import SeedscopeError

SimulateOption = Annotated[bool, Option("--simulate", help="Use the simulated rig, with a log of its own.")]
RigOption = Annotated[
    Path | None, Option(metavar="FILE", help="The rig's description. [default: rig.toml in the data folder]")
]


def serve(
    simulate: SimulateOption = False,
    port: Annotated[int, Option(min=0, max=65535)] = 8080,
    host: Annotated[str, Option(help="Any but a loopback address brings HTTPS and a password.")] = "127.0.0.1",
    https: Annotated[bool, Option("--https", help="HTTPS and a password on a loopback address too.")] = False,
    name: Annotated[list[str] | None, Option(help="A further host name to answer to. Repeatable.")] = None,
    data_dir: DataDirOption = None,
    rig: RigOption = None,
    speed: Annotated[float, Option(min=1, max=1e6, help="How many times as fast simulated time runs.")] = 1800,
    camera: Annotated[bool, Option(help="Without one, the pages take uploads and typed counts.")] = True,
) -> None:
    """Run the instrument and its pages."""
    from seedscope.station.opening import open_instrument
    from seedscope.web.server import serve

    _leave_tidily()
    try:
        store = open_store(data_folder(data_dir, simulated=simulate))
        with open_instrument(store, rig_file=rig, speed=speed if simulate else None, camera=camera) as instrument:
            serve(instrument, host=host, port=port, names=name or [], https=https, say=partial(print, flush=True))
    except SeedscopeError as error:
        print(f"Error: {error}", file=sys.stderr)
        # This status tells systemd that starting again would not help.
        raise Exit(os.EX_CONFIG) from None


def doctor(
    simulate: SimulateOption = False, data_dir: DataDirOption = None, rig: RigOption = None, as_json: JsonOption = False
) -> None:
    """Test the camera, each light, the disk, the clock and the models, and say what to fix."""
    from seedscope.station.doctor import Finding, check_rig, check_store
    from seedscope.station.opening import BusyError, open_instrument

    _leave_tidily()
    store = open_store(data_folder(data_dir, simulated=simulate))
    try:
        with open_instrument(store, rig_file=rig, speed=1 if simulate else None) as instrument:
            instrument.time.check()
            findings = check_rig(instrument)
    except BusyError:
        findings = [Finding("Rig", "skipped", "The instrument is running. Use the self-test on its pages, or stop it.")]
    except SeedscopeError as error:
        findings = [Finding("Rig", "failed", str(error))]
    findings += check_store(store)
    failed = any(finding.state == "failed" for finding in findings)
    if as_json:
        print(json.dumps({"ok": not failed, "simulated": simulate, "checks": list(map(asdict, findings))}))
    else:
        print(
            *["This rig is simulated."] * simulate, *(f"{f.state:8} {f.name:12} {f.text}" for f in findings), sep="\n"
        )
    raise Exit(int(failed))


def off(data_dir: DataDirOption = None, rig: RigOption = None) -> None:
    """Drive every light and gate of the rig low, as systemd does after each stop."""
    from seedscope.rig.description import read_description
    from seedscope.rig.outputs import claim_outputs

    print(f"Switched off {len(claim_outputs(read_description(rig or data_folder(data_dir) / 'rig.toml').pins))} pins.")


def password(simulate: SimulateOption = False, data_dir: DataDirOption = None) -> None:
    """Show the one-time code that sets the password of the pages."""
    from seedscope.web.access import Access
    from seedscope.web.certificate import fingerprint

    root = open_store(data_folder(data_dir, simulated=simulate), existing=True).root
    print(f"Set the password on the sign-in page with the one-time code {Access(root).code()}")
    if (root / "tls.pem").exists():
        print(f"The certificate's SHA-256 is {fingerprint(root / 'tls.pem').hex(':').upper()}")


def _leave_tidily() -> None:
    """Python would end at SIGTERM without running the code that switches the outputs off."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


COMMANDS: tuple[Callable[..., None], ...] = (serve, doctor, off, password)
