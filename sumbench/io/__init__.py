"""Reads users' data. It flows one way: bytes, rows, roles, records, join.

| Step | Module |
|---|---|
| Bytes: decompress and decode | `streams` |
| Rows: detect the format and parse it into a `Table` | `readers/`, called by `loader` |
| Roles: select the field of each role | `schema`, using `aliases`, `fields` and `lists` |
| Records: extract and validate the values of those fields | `records` |
| Join: match the rows of two inputs, and check the result | `join`, using `keys`; `alignment` |
"""
