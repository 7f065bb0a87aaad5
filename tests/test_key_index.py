"""The index that serves a table's large lookups, against a dict."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import numbatf as tf
from numbatf_kernels.cpu import key_index

_TEXTS = st.lists(st.sampled_from(b"\0a\xff"), max_size=18).map(bytes)


@given(st.data(), st.sampled_from([(_TEXTS, object), (st.integers(-(2**63), 2**63 - 1), "int64")]))
def test_finds_what_a_dict_does(data, kind):
    keys, dtype = kind
    known = data.draw(st.lists(keys, unique=True))
    asked = [*data.draw(st.lists(keys)), *(bytes([*x]) if dtype is object else x for x in known)]
    rows = {key: at for at, key in enumerate(known)}
    found = key_index.Index(np.array(known, dtype)).rows(np.array(asked, dtype))
    assert found.tolist() == [rows.get(key, -1) for key in asked]


def test_a_large_lookup_gives_values_and_defaults():
    entries = tf.lookup.KeyValueTensorInitializer(["né", "b"], ["first", "second"])
    keys = tf.placeholder(tf.string)
    found = tf.lookup.StaticHashTable(entries, "none").lookup(keys)
    with tf.Session() as session:
        session.run(tf.tables_initializer())
        rows = session.run(found, {keys: [[b"b", "né", b""]] * 400})
    assert rows.tolist() == [[b"second", b"first", b"none"]] * 400
