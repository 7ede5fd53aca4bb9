"""The `bodyself` command: argument parsing and printing only.

Commands import NumPy, pandas, JAX and the API inside their bodies, so that `--help` is instant.
"""

import os
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from bodyself.cli import copying, fitting, illusion, modelling, papers, power, recovering, tracking
from bodyself.cli.cache import use_compilation_cache
from bodyself.cli.output import note
from bodyself.errors import InputError

COMMANDS: tuple[Callable[..., None], ...] = (
    fitting.fit,
    modelling.predict,
    modelling.simulate,
    modelling.explain,
    recovering.recover,
    power.power,
    illusion.illusion,
    tracking.track,
    papers.reproduce,
    fitting.report,
    modelling.models,
    copying.examples,
)

app = App(
    name="bodyself",
    help="Bayesian models of the bodily self: from a raw trial table to fitted, compared models.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False, json_list=False, json_dict=False),
)
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        run, given, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        if run in COMMANDS:
            use_compilation_cache()
            if "JAX_DEFAULT_DEVICE" not in os.environ:  # Starting an unused GPU takes time.
                os.environ.setdefault("JAX_PLATFORMS", "cpu")
        run(*given.args, **given.kwargs)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output once more on its way out, which would fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CycloptsError, InputError) as error:
        note(f"Error: {error}")
        return 2
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        note(f"Error: {error.strerror or error}{place}.")
        return 2
    return 0
