"""Holds a parser for each tool's output. A module named after a tool and a part, as `fio_json` is, serves that tool."""
