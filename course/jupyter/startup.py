# Loads the course when a cell needs it, so that a lesson works straight after a restart.
#
# Installing puts this file in the environment's etc/ipython/startup, so it runs in every IPython
# there, and among the user's variables. It must therefore be quick, leave no name behind, and
# import nothing of the course until a lesson shows itself. A docstring would replace their __doc__.


def _watch_for_the_course() -> None:
    import contextlib
    import functools
    import json
    import re
    import sys
    from pathlib import Path

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not shell:
        return
    folder = Path.cwd()

    @functools.cache
    def loads_the_course(path: Path) -> bool:
        with contextlib.suppress(OSError), path.open("rb") as file:
            start = file.read(2**18)  # it is in the first code cell
            return bool(re.search(rb'("|\\n)%(re)?load_ext +course(\\[nr]|[" ])', start))
        return False

    @functools.cache
    def cells_of_lessons_here() -> set[str]:
        found = set()
        for path in filter(loads_the_course, filter(Path.is_file, folder.glob("*.ipynb"))):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                cells = json.loads(path.read_bytes())["cells"]
                found |= {"".join(cell["source"]).strip() for cell in cells}
        return found - {""}

    def needs_the_course(text: str) -> bool:
        magic = re.search(r"(?m)\A(?:\s|[#/].*\n|%%time.*\n)*%%(exercise|cuda)\b", text)
        if magic and not shell.find_cell_magic(magic[1]):
            return True
        name = shell.user_ns.get("__vsc_ipynb_file__") or shell.user_ns.get("__session__")
        with contextlib.suppress(OSError):
            if name and (folder / str(name)).is_file():
                return loads_the_course(folder / str(name))
            return hasattr(shell, "kernel") and text.strip() in cells_of_lessons_here()
        return False

    def watch(lines: list[str]) -> list[str]:
        if "course.jupyter.magics" in sys.modules and shell.find_cell_magic("exercise"):
            return lines
        if not needs_the_course("".join(lines)):
            return lines
        shell.input_transformers_cleanup.remove(watch)
        shell.extension_manager.load_extension("course")
        from course.jupyter.magics import pass_cell_whole

        return pass_cell_whole(lines)  # IPython had listed its transformers before that one came

    shell.input_transformers_cleanup.insert(0, watch)


# With globals of its own, where a user's variable named `filter` or `set` hides nothing.
__import__("types").FunctionType(_watch_for_the_course.__code__, {})()
del _watch_for_the_course
