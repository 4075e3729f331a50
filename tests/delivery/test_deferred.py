import subprocess
import sys

PROGRAM = """
import sys
from exomemory.hooks.deferred import defer_unused
defer_unused()
from dataclasses import asdict, dataclass
assert "ast" not in sys.modules or sys.version_info >= (3, 12)

@dataclass
class Undocumented:
    tags: set

from ipaddress import ip_address
print(Undocumented.__doc__, asdict(Undocumented({1})), ip_address(1))
"""


def test_a_deferred_module_is_loaded_only_when_used_and_then_works():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout == "Undocumented(tags: set) {'tags': {1}} 0.0.0.1\n", done.stderr
