"""Reads the rows of a diff."""


def names(row):
    """What each side calls the row; None where it has no samples."""
    return tuple(cell.get("symbol") if cell["present"] else None for cell in row["sides"])


def row_of(result, *wanted):
    """The one row whose sides have these names."""
    found = [row for row in result["rows"] if names(row) == wanted]
    assert len(found) == 1, f"{wanted} is not once among {list(map(names, result['rows']))}"
    return found[0]


def ratio(row):
    return row["sides"][1]["ratio"]


def significant(result):
    return [row for row in result["rows"] if row["sides"][1]["significant"]]


def hot(result, share=1):
    return [row for row in result["rows"] if any(cell["share"] >= share for cell in row["sides"])]


def codes(result):
    return {warning["code"] for warning in result["warnings"]}
