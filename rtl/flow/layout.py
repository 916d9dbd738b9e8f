"""Lays out a module from Yosys for people to read, with each lint waiver around the lines that need it."""

import re
from collections import defaultdict
from itertools import groupby

WAIVERS = {
    "DECLFILENAME": "the core's modules share one file",
    "UNUSED": "padding, spare carries and parts of shared interfaces",
    "UNOPTFLAT": "bits that feed other bits of the same vector are no loop",
    "CASEOVERLAP": "the selector is one-hot",
    "WIDTH": "Verilog's own rules extend the operands",
}

_NAME = r"\\\S+ |[A-Za-z_][\w$]*"
_DECLARATION = re.compile(
    rf"((?:  \(\*.*\n)*)  (input|output|inout|wire|reg) (\[\S+\] )?({_NAME})(?: = (\S+))?;\n"
)
_FUNCTION = re.compile(r"  function .*?  endfunction\n", re.DOTALL)
_ARITHMETIC = re.compile(r"  assign .*? = (?:.* (?:[-+*]|[=!]=|[<>]+=?) |[-!] ).*\n")
_REGISTER = re.compile(r"  always @\(posedge (\w+)\)\n(    .*;\n)(?!    )")
_INSTANCE = re.compile(r"^  (\w+) \S+ +\(\n((?:    .*\n)*)  \);", re.MULTILINE)
_CONNECTION = re.compile(r"\.(\w+)\((.*)\)")

Outputs = dict[str, dict[str, bool]]  # the output ports of each module, and whether each may feed itself


def outputs_of(module: str, below: Outputs) -> dict[str, bool]:
    looped = _looped(module, below)
    return {port: port in looped for port in re.findall(r"(?m)^  output .*?(\w+);", module)}


def laid_out(module: str, ports: list[str], description: str, outputs: Outputs) -> str:
    """Ports in the order given, registers, wires, the logic, and then what each clock edge does."""
    title, body = re.findall(r"module (\S+?) ?\(.*?\);\n(.*)endmodule", module, re.DOTALL)[0]
    functions, body = _taken(_FUNCTION, body)
    declarations, body = [*_DECLARATION.finditer(body)], _DECLARATION.sub("", body)
    whole, looped = _read_whole(body, outputs), _looped(body, outputs)

    directions = {found[4]: found[2] for found in declarations if found[2] not in ("wire", "reg")}
    header, starts, nets = {}, "", defaultdict(list)
    for notes, kind, bits, name, start in (found.groups("") for found in declarations):
        # New Verilators warn of `reg r = 0`, and old ones refuse a waiver that they do not know.
        starts += f"  initial {name} = {start};\n" * bool(start)
        is_used = name in whole or directions.get(name) == "output"
        codes = ("UNUSED",) * (not is_used) + ("UNOPTFLAT",) * (name in looped)
        if name in directions:
            header[name] = codes, f"{notes}  {directions[name]:6} {kind:4} {bits:9}{name}"
        else:
            nets[kind, codes].append(f"{notes}  {kind} {bits}{name};\n")
    order = {name: place for place, name in enumerate(ports)}
    listed = [header[name] for name in sorted(header, key=lambda name: order.get(name, len(order)))]

    arithmetic, body = _taken(_ARITHMETIC, body)
    edges = defaultdict(list)
    for clock, statement in _REGISTER.findall(body):
        edges[clock].append(statement)
    sections = [
        *(_waived("".join(lines), *codes) for (_, codes), lines in sorted(nets.items())),
        _waived(functions, "CASEOVERLAP"),
        _waived(arithmetic, "WIDTH"),
        _REGISTER.sub("", body),
        starts,
        *(f"  always @(posedge {clock}) begin\n{''.join(lines)}  end\n" for clock, lines in edges.items()),
    ]
    return (
        "".join(f"// {line}".rstrip() + "\n" for line in description.splitlines())
        + _waived(f"module {title} (\n", "DECLFILENAME", indent="")
        + f"{_port_list(listed)});\n"
        + "\n".join(filter(None, sections))
        + "endmodule\n"
    )


def _taken(pattern: re.Pattern[str], text: str) -> tuple[str, str]:
    return "".join(pattern.findall(text)), pattern.sub("", text)


def _read_whole(body: str, outputs: Outputs) -> set[str]:
    """The nets that are somewhere read with no bits picked out."""

    def inputs(instance: re.Match[str]) -> str:
        driven = outputs.get(instance[1], {})
        return " ".join(net for port, net in _CONNECTION.findall(instance[2]) if port not in driven)

    body = _INSTANCE.sub(inputs, body)
    body = re.sub(r"assign .*? = (.*)|\w+ <= ", r" \1", body)
    return {name for name, picks in re.findall(rf"({_NAME})(\[?)", body) if not picks}


def _looped(body: str, outputs: Outputs) -> set[str]:
    """The vectors that are assigned in parts and read in parts, here or in the module that drives them."""
    sides = re.findall(r"assign (.*?) = (.*)", body)
    assigned, read = ({*re.findall(r"(\w+)\[", " ".join(side[k] for side in sides))} for k in (0, 1))
    looped = assigned & read
    for module, connections in _INSTANCE.findall(body):
        for port, nets in _CONNECTION.findall(connections):
            looped.update(re.findall(_NAME, nets) if outputs.get(module, {}).get(port) else ())
    return looped


def _port_list(ports: list[tuple[tuple[str, ...], str]]) -> str:
    lines = [
        (codes, line + "," * (place < len(ports)) + "\n") for place, (codes, line) in enumerate(ports, 1)
    ]
    runs = groupby(lines, key=lambda line: line[0])
    return "".join(_waived("".join(line for _, line in run), *codes) for codes, run in runs)


def _waived(lines: str, *codes: str, indent: str = "  ") -> str:
    off = "".join(f"{indent}/* verilator lint_off {code} */  // {WAIVERS[code]}\n" for code in codes)
    on = "".join(f"{indent}/* verilator lint_on {code} */\n" for code in codes)
    return lines and off + lines + on
