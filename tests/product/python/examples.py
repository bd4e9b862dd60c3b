"""`examples.py FOLDER PAGE...` makes programs of the pages' C++ examples, and prints their names.

A block fenced as `cpp` is a whole program if it has `int main`, and otherwise the body of a
function. `cpp no-run` is compiled and not run. `c++` is for fragments, and is left alone.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^ *```cpp( no-run)?\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^ *#include (\S+).*", re.MULTILINE)
OPTIONAL = re.compile(r"<(cu[a-z_]+\.h|dlpack/dlpack\.h)>")
OPENING = """#include <cmath>
#include <complex>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <vector>
namespace lz = lazuli;

static void run(const char* place, void (*example)()) {
  std::cout << '\\n' << place << std::endl;
  example();
  lz::set_options({});
}
"""


def as_function(name, place, code):
    """Inline, so that one which is not run needs no library to link."""
    headers = "".join(f"#include {header}\n" for header in INCLUDE.findall(code))
    needs = OPTIONAL.findall(headers.replace("lazuli/dlpack.hpp", "dlpack/dlpack.h"))
    present = " && ".join(["1", *(f"__has_include(<{header}>)" for header in needs)])
    body = f"inline void {name}() {{\n{place}{INCLUDE.sub('', code)}}}\n"
    return f"#if {present}\n{headers}{body}#else\ninline void {name}() {{}}\n#endif\n"


def programs(pages):
    functions, calls = "", ""
    for page in pages:
        text = page.read_text()
        for number, block in enumerate(BLOCK.finditer(text), 1):
            name = re.sub(r"\W", "_", f"{page.parent.name}_{page.stem}_{number}").lower()
            line = text.count("\n", 0, block.start(2)) + 1
            place, code = f'#line {line} "{page}"\n', block[2]
            if "int main" in code and not block[1]:
                yield f"{page.stem.lower()}_{number}", place + code
                continue
            if "int main" in code:
                sys.exit(f"{page}:{line}: a whole program must be one that can be run")
            functions += as_function(f"example_{name}", place, code)
            if not block[1]:
                calls += f'run("{page.name}:{line}", example_{name});\n'
    yield "fragments", f"{OPENING}{functions}int main() {{\n{calls}}}\n"


folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
sources = dict(programs(map(Path, sys.argv[2:])))
for program, source in sources.items():
    path = folder / f"{program}.cpp"
    if not path.exists() or path.read_text() != source:
        path.write_text(source)
print(";".join(sources), end="")
