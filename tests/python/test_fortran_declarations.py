"""Keeps the Fortran module's declarations in step with weftfft.h."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEADER = " ".join(re.sub(r"//.*", "", (ROOT / "include/weftfft/weftfft.h").read_text()).split())
CONSTANTS, MODULE = (
    re.sub(r"&\n\s*", "", (ROOT / "fortran" / name).read_text()) for name in ("constants.f90", "c_api.f90")
)
STRUCTS = {name: body for body, name in re.findall(r"struct \w+ \{(.*?)\} weftfft_(\w+);", HEADER)}
FUNCTIONS = {
    name: rest for name, *rest in re.findall(r"API (?=.*?(weftfft_\w+)\()(.+?) \w+\((.*?)\);", HEADER)
}
TYPES = dict(re.findall(r"type, bind\(c\) :: c_(\w+)(.*?)end type", MODULE, re.DOTALL))
INTERFACES = {
    name: (result.strip(), arguments, body)
    for result, name, arguments, body in re.findall(
        r"^ *(\S+ |)(?:function|subroutine) (\w+)\((.*?)\) bind\(c\)(.*?)end ",
        MODULE,
        re.DOTALL | re.MULTILINE,
    )
}
LEFT_OUT = "nufft|workspace|opencl|plan_set|version|next_fast_length|redistribute_describe"


def fortran_type(c_type):
    plain = c_type.replace("const ", "").strip()
    if plain.endswith("*") or plain == "weftfft_stream":
        return "type(c_ptr)"
    if plain.removeprefix("weftfft_") in STRUCTS:
        return f"type(c_{plain.removeprefix('weftfft_')})"
    scalars = {"int64_t": "integer(c_int64_t)", "double": "real(c_double)", "char": "character(kind=c_char)"}
    if plain in ("int", "MPI_Fint") or f"typedef int {plain};" in HEADER:
        return "integer(c_int)"
    return scalars.get(plain)


def test_constants():
    expected = {}
    for body in re.findall(r"enum \{(.*?)\}", HEADER):
        value = -1
        for name, given in re.findall(r"(WEFTFFT_\w+)(?: = (\d+))?", body):
            value = expected[name] = int(given) if given else value + 1
    assert {name: int(value) for name, value in re.findall(r"(WEFTFFT_\w+) = (\d+)", CONSTANTS)} == expected


@pytest.mark.parametrize("name", TYPES)
def test_struct(name):
    members = re.findall(r"([\w ]+\*?) (\w+)(?:\[(\w+)\])?;", STRUCTS[name].replace("WEFTFFT_MAX_AXES", "8"))
    expected = [(fortran_type(c_type), member, extent) for c_type, member, extent in members]
    assert re.findall(r"(\S+) :: (\w+)(?:\((\d+)\))?", TYPES[name]) == expected


def test_every_function_is_declared_or_left_out_on_purpose():
    wanted = {name for name, (_, arguments) in FUNCTIONS.items() if "MPI_Comm" not in arguments}
    assert set(INTERFACES) == {name for name in wanted if not re.search(LEFT_OUT, name)}


@pytest.mark.parametrize("name", INTERFACES)
def test_function(name):
    (c_result, c_arguments), (result, arguments, body) = FUNCTIONS[name], INTERFACES[name]
    assert result == (fortran_type(c_result) or "")
    declared = {
        argument: (kind, passing == "value")
        for kind, passing, names in re.findall(r"(\S+), (\S+) :: (.*)", body)
        for argument in re.findall(r"[a-z_]+", names)
    }
    expected = {}
    for c_type, argument, is_array in re.findall(r"(\w[\w ]*\**) (\w+)(\[2\])?(?:,|$)", c_arguments):
        pointee = fortran_type(c_type if is_array else c_type[:-1]) if is_array or "*" in c_type else None
        expected[argument] = (pointee, False) if pointee else (fortran_type(c_type), True)
    assert re.findall(r"\w+", arguments) == list(expected)
    assert declared == expected
