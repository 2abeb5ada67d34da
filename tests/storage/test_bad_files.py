"""A file that is cut, changed, foreign, too large or from a later version gets an error that says so."""

import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from samples import saved
from saved_kinds import ENV, KINDS, NEW

import linmod
from linmod import LinmodError
from linmod.storage import archive

CONTENT = saved(KINDS["robust"]())


def load(content):
    return linmod.load(io.BytesIO(content), env=ENV)


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def edited(**changes):
    members = members_of(CONTENT)
    return zipped(members | {"model.json": json.dumps(json.loads(members["model.json"]) | changes)})


def test_a_file_cut_anywhere():
    for length in [*range(2, 80), *range(80, len(CONTENT), 37), len(CONTENT) - 1]:
        with pytest.raises(LinmodError, match="cut short"):
            load(CONTENT[:length])


def test_a_changed_byte_is_refused_or_changes_nothing():
    expected, refused = str(load(CONTENT).summary()), 0
    for place in [*range(50), *range(50, len(CONTENT), 29), *range(len(CONTENT) - 140, len(CONTENT))]:
        changed = bytearray(CONTENT)
        changed[place] ^= 0x5D
        try:
            assert str(load(bytes(changed)).summary()) == expected
        except LinmodError:
            refused += 1
    assert refused > len(CONTENT) // 29


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the pickle was run",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "It is empty"),
        (b"x,y\n1,2\n", "not a saved model"),
        (pickle.dumps(Trap()), "looks like a pickle"),
        (zipped({"word/document.xml": "<a/>"}), "not a saved model"),
        (zipped({"model.json": '{"format": "another"}'}), "not a saved model"),
        (zipped({"model.json": "[" * 10**6}), "damaged"),
        (edited(version=99, model="anything"), "later linmod, in version 99"),
        (edited(version="1"), "no version"),
        (edited(kind="os.system"), "damaged"),
        (edited(numbers=3), "does not have the size"),
        (zipped(members_of(CONTENT) | {"numbers.f64": bytes(2**25)}, zipfile.ZIP_DEFLATED), "too large once unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files(content, message):
    with pytest.raises(LinmodError, match=message):
        load(content)


def test_what_is_too_large_to_load_is_not_saved(monkeypatch):
    monkeypatch.setitem(archive.LIMITS, "numbers.f64", 100)
    for call in (lambda: load(CONTENT), lambda: saved(KINDS["robust"]())):
        with pytest.raises(LinmodError, match="the limit is 100"):
            call()


def test_a_file_that_was_compressed_still_opens():
    assert str(load(zipped(members_of(CONTENT), zipfile.ZIP_DEFLATED))) == str(load(CONTENT))


def test_a_path_that_leads_nowhere(tmp_path):
    with pytest.raises(FileNotFoundError):
        linmod.load(tmp_path / "model")
    with pytest.raises(FileNotFoundError, match=r"folder.model"):
        load(CONTENT).save(tmp_path / "folder" / "model")
    with pytest.raises(LinmodError, match="name of a file"):
        linmod.load(3)


def places(value):
    """Each container of a JSON document, with each of its keys."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["learned", "functions", "clustered", "gls", "responses", "lasso", "pls"])
def test_any_edit_gives_a_model_or_one_of_our_errors(kind):
    members, chance, refused = members_of(saved(KINDS[kind]())), random.Random(0), 0
    for _ in range(80):
        document = json.loads(members["model.json"])
        holder, key = chance.choice(list(places(document)))
        holder[key] = chance.choice([None, "__import__", -1, 10**12, 2.5, [], {}, True])
        try:
            model = load(zipped(members | {"model.json": json.dumps(document)}))
            assert np.asarray(model.predict(NEW)).dtype == float
        except LinmodError:
            refused += 1
    assert refused > 40
