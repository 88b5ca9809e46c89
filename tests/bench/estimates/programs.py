"""The programs that estimates are checked with. Each is a script that runs in any folder, and grows with `$n`."""

from statistics import median


def _python(code):
    return f"python3 -S - $n <<'END'\nimport sys\nn = int(sys.argv[1])\n{code}\nEND"


def _repeated(command):
    return f"for i in $(seq $n); do {command}; done"


# These are measured on the twin beside the calibration, as a team's own applications would be.
APPLICATIONS = {
    "archive": _repeated("tar c -C /usr/include asm-generic | gzip -1 >/dev/null"),
    "compile": _repeated("printf '#include <stdio.h>\\nint main(){puts(\"\");}' | gcc -O1 -c -x c - -o main.o"),
    "search": _repeated("grep -rc return /usr/include/linux >/dev/null"),
    "serialise": _python(
        "import json, os\nout = os.open('/dev/null', os.O_WRONLY)\n"
        "for i in range(4000 * n): os.write(out, json.dumps({'a': i, 'b': [1, 2, 'x']}).encode())"
    ),
}
# No calibration sees these, and the estimator was not tuned on them.
UNSEEN = {
    "awk-log": "seq $((20000 * n)) | awk '{ print $1 * 3, \"line\"; fflush() }' >/dev/null",
    "bash-read": "seq $((4000 * n)) >lines; bash -c 'while read -r line; do : \"${line}x\"; done <lines'",
    "checksum": _repeated("sha256sum /usr/include/linux/[a-i]*.h >/dev/null"),
    "copy-tree": _repeated("cp -r /usr/include/linux tree; rm -r tree"),
    "list-tree": _repeated("ls -lR /usr/include >/dev/null"),
    "perl-files": 'perl -e \'for (1 .. 1200 * $ARGV[0]) { open F, ">f"; print F $_; close F; unlink "f" }\' $n',
    "python-http": _python(
        "import http.client, http.server, threading\n"
        "class Page(http.server.BaseHTTPRequestHandler):\n"
        "    def do_GET(self): self.send_response_only(200); self.end_headers(); self.wfile.write(b'hello')\n"
        "server = http.server.HTTPServer(('127.0.0.1', 0), Page)\n"
        "threading.Thread(target=server.serve_forever, daemon=True).start()\n"
        "for i in range(100 * n):\n"
        "    client = http.client.HTTPConnection(*server.server_address)\n"
        "    client.request('GET', '/'); client.getresponse().read()"
    ),
    "python-sqlite": _python(
        "import sqlite3\ndb = sqlite3.connect('rows.db', isolation_level=None)\ndb.execute('pragma synchronous=off')\n"
        "db.execute('create table if not exists t (a primary key, b)')\n"
        "for i in range(500 * n): db.execute('replace into t values (?, ?)', (i % 300, i))"
    ),
    "python-walk": _python(
        "import os\nfor i in range(2 * n):\n    for folder, _, names in os.walk('/usr/include'):\n"
        "        for name in names: os.lstat(os.path.join(folder, name))"
    ),
    "sed-stream": "seq $((3000 * n)) >lines; sed -u 's/1/one/' lines >/dev/null",
    "shell-tools": "for i in $(seq $((25 * n))); do echo $i | cut -c1 | wc -c >/dev/null; done",
    "sort-spill": _repeated("seq 60000 | sort -r -S 64k -T . --parallel=1 >/dev/null"),
}


def print_errors(found):
    """Takes for each program its estimated range or why it has none, and its measured cost with an interval."""
    held, widths = 0, []
    for name, (estimate, (cost, least, most)) in found.items():
        measured = f"measured {cost:.1%} ({least:.1%} to {most:.1%})"
        if isinstance(estimate, str):
            print(f"  {name}: {measured}, declined. {estimate}")
            continue
        low, high = estimate
        error = cost - min(max(cost, low), high)
        held += error == 0
        widths.append(high / low if low else float("inf"))
        verdict = f"missed by {100 * error:+.1f} points" if error else "held"
        print(f"  {name}: {measured}, estimated {low:.1%} to {high:.1%}, {verdict}")
    print(f"The range held {held} of {len(found)} measured costs. The target is 80%.")
    print(f"Its top was {median(widths):.1f} times its bottom, as a median. The target is at most 3.")
