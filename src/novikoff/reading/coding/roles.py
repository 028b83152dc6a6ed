"""Which column holds the labels, which are features, and which are left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from novikoff.core.schema import OtherData, Schema
from novikoff.core.words import listing, quoted
from novikoff.reading.formats.options import ReadOptions
from novikoff.reading.formats.sheet import INDEX_NAMES, Heading, match_name


@dataclass(frozen=True)
class Roles:
    target: str | None
    features: list[str]
    categorical: set[str]
    unused: tuple[str, ...] = ()
    text: frozenset[str] = frozenset()
    empty: tuple[str, ...] = ()  # which would be features, if they held anything

    @property
    def used(self) -> list[str]:
        return self.features if self.target is None else [*self.features, self.target]


def _choices(names: Sequence[str]) -> str:
    return listing(map(quoted, names), most=60)


def find_name(wanted: str, names: Sequence[str]) -> str:
    found = match_name(wanted, names)
    if found is None:
        raise ValueError(f"There is no column {quoted(wanted)}; choose from {_choices(names)}.")
    return found


def named_columns(entries: tuple[str, ...], heading: Heading) -> list[str]:
    """Each entry names a column, or several with commas between. A vector names its entries."""
    known, present = [*heading.names, *heading.vectors], set(heading.names)
    found: list[str] = []
    for entry in entries:
        is_one_name = entry in present or match_name(entry, known)
        for wanted in [entry] if is_one_name else entry.split(","):
            name = wanted if wanted in present else find_name(wanted, known)
            found += [name] if name in present else heading.vectors[name]
    return list(dict.fromkeys(found))


def _with_unused(roles: Roles, heading: Heading) -> Roles:
    used = set(roles.used)
    return replace(roles, unused=tuple(name for name in heading.names if name not in used))


def assign_roles(heading: Heading, options: ReadOptions, labelled: bool) -> Roles:
    target = None
    if labelled and options.target is None:
        known = _choices(heading.names)
        raise ValueError(
            f"Name the column of labels with --target, or their file with --labels; "
            f"choose from {known}."
        )
    if labelled and options.target is not None:
        target = find_name(options.target, heading.names)
    chosen = named_columns(options.features, heading)
    if target in chosen:
        raise ValueError(f"Column {quoted(target)} is the target; take it out of --features.")
    text = named_columns(options.text, heading)
    chosen = list(dict.fromkeys([*chosen, *text])) if chosen else []
    offered = chosen or [name for name in heading.names if name not in heading.index]
    ignored = [n for n in options.ignore if n in heading.names or n not in INDEX_NAMES]  # or gone
    others = {target, *named_columns(tuple(ignored), heading)}
    features = [name for name in offered if name not in others]
    categorical = set(named_columns(options.categorical, heading))
    for name in text:
        if name not in features or name in categorical:
            raise ValueError(
                f"Column {quoted(name)} is given as text and in another role; choose one."
            )
    return _with_unused(Roles(target, features, categorical, text=frozenset(text)), heading)


def _features_like(names: list[str], like: Schema) -> list[str]:
    """The columns of an earlier table, matched by name."""
    assert like.columns is not None
    present, found, lacking = set(names), [], []
    for column in like.columns:
        name = column.name if column.name in present else match_name(column.name, names)
        if name is None:
            lacking.append(column.name)
        else:
            found.append(name)
    if lacking:
        problem = f"The data lacks {listing(map(quoted, lacking))}; it has {_choices(names)}."
        if not like.guesses.has_names:
            problem += " With no header, each column must keep its place, the labels' too."
        raise OtherData(problem)
    return found


def _target_like(heading: Heading, like: Schema, features: list[str]) -> str | None:
    if like.target is None:
        taken = {*features, *heading.index}
        return next((name for name in reversed(heading.names) if name not in taken), None)
    if not match_name(like.target, heading.names):
        raise OtherData(
            f"The data lacks {quoted(like.target)}; name its labels with --target or --labels."
        )
    return like.target


def roles_like(heading: Heading, options: ReadOptions, like: Schema, labelled: bool) -> Roles:
    """The roles that the columns had in an earlier table."""
    features = None if like.columns is None else _features_like(heading.names, like)
    if labelled and options.target is None:
        options = replace(options, target=_target_like(heading, like, features or []))
    roles = assign_roles(heading, options, labelled)
    if features is None:
        return roles
    if roles.target in features:
        raise OtherData(f"Its columns include {quoted(roles.target)}, which holds the labels.")
    roles = _with_unused(replace(roles, features=features), heading)
    if labelled:
        _bind_to_options(roles, heading, options, like)
    return roles


def roles_for(heading: Heading, options: ReadOptions, like: Schema | None, labelled: bool) -> Roles:
    if like is None:
        return assign_roles(heading, options, labelled)
    return roles_like(heading, options, like, labelled)


def _bind_to_options(roles: Roles, heading: Heading, options: ReadOptions, like: Schema) -> None:
    """Hold a certificate's choice of columns to the one that the user has just made."""
    if options.features or options.ignore:
        asked = assign_roles(heading, replace(options, target=roles.target), bool(roles.target))
        theirs, ours = set(roles.features), set(asked.features)
        if lacking := [name for name in asked.features if name not in theirs]:
            raise OtherData(f"It leaves out {listing(map(quoted, lacking))}.")
        if extra := [name for name in roles.features if name not in ours]:
            raise OtherData(f"It also uses {listing(map(quoted, extra))}.")
    for name, column in zip(roles.features, like.columns or ()):
        if name in roles.categorical and column.kind != "category":
            raise OtherData(f"It does not take {quoted(name)} as levels.")
