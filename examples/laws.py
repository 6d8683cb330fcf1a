"""Conjectures for `oddsproof falsify`. Each returns (left, right), and states left <= right."""

from oddsproof import law


@law(min_cues=2, max_cues=2)
def g_bounds_squared_error(tables):
    return tables.fit("gradient-descent").squared_error, tables.g / 4


@law(min_cues=2, max_cues=2, assume=lambda tables: tables.delta_p[:, 0] > 0)
def positive_delta_p_gives_positive_weight(tables):
    return 0, tables.fit("delta").weights[:, 0]


@law(min_cues=2, max_cues=2)
def g_bounds_deviance(tables):
    return tables.fit("delta").deviance, tables.g
