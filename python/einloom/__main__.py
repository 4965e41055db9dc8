"""`python -m einloom`: runs a program with its einsums sent through einloom."""

import os
import sys

_USAGE = """\
usage: python -m einloom [--profile] (script.py | -m module | -c code | -) [arguments]

Runs the program as python would, after einloom.install().

  --profile  then print, on standard error, the time by equation and call site,
             and what was left to the host library and why"""


def main(arguments: list[str]) -> None:
    is_profiled = arguments[:1] == ["--profile"]
    arguments = arguments[is_profiled:]
    if arguments[:1] in (["-h"], ["--help"]):
        print(_USAGE)
        return
    if arguments and arguments[0][:2] in ("-m", "-c") and arguments[0][2:]:
        arguments[:1] = arguments[0][:2], arguments[0][2:]
    option = arguments.pop(0) if arguments[:1] in (["-m"], ["-c"]) else None
    if not arguments:
        _refuse("there is no program to run")
    program, *rest = arguments
    if option is None and program == "-":
        option, program = "-", sys.stdin.read()
    if option is None and program.startswith("-"):
        _refuse(f"there is no option {program}")
    if option is None and not os.path.exists(program):
        _refuse(f"there is no file {program!r}")

    # The program's folder may have modules named as Python's own. Ours must not get those, and
    # the program must.
    if not sys.flags.safe_path:
        del sys.path[0]
    loaded = set(sys.modules)
    from einloom._accelerate import launch

    _install(is_profiled)
    if not sys.flags.safe_path:
        sys.path.insert(0, launch.first_folder(option, program))
        for name in sys.modules.keys() - loaded:
            if os.path.exists(os.path.join(sys.path[0], f"{name}.py")):
                del sys.modules[name]

    sys.argv[:] = [option or program, *rest]
    try:
        launch.run(option, program)
    except Exception as error:
        # As Python would report it, without our frames.
        trace = error.__traceback__
        while trace is not None and trace.tb_frame.f_code.co_filename in (
            __file__,
            launch.__file__,
        ):
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        sys.exit(1)


def _install(is_profiled: bool) -> None:
    from einloom._accelerate import install_with
    from einloom._accelerate.idle_threads import shorten_spinning

    spinning = shorten_spinning()
    if not is_profiled:
        install_with(None)
        return
    import atexit

    from einloom._accelerate.profile import Profile

    profile = Profile()
    notes = install_with(profile.wrap).notes
    atexit.register(lambda: print(profile.report(notes, spinning), file=sys.stderr))


def _refuse(cause: str) -> None:
    print(f"einloom: {cause}\n\n{_USAGE}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main(sys.argv[1:])
