"""What is known of some features before any training: which way they move a candidate's log-odds, and how far at
least as they go from 0 to 1. Gold tables cannot show every case, and a network left to itself may take an agreement
in a rare one for a bad sign. With these, more agreement never counts against a candidate, and a veto holds."""

_AGREEMENTS = (
    *("row_link_out", "row_link_in", "row_rare_links", "row_date", "row_numbers", "row_texts", "row_position"),
    *("row_country", "row_qualified", "row_support", "row_support_share", "row_code", "relation_agrees"),
    *("relation_trusted", "rival_support_lead", "weight_for", "name_code_shared", "name_trimmed_fits"),
    *("name_same_person", "name_mention_covered", "name_covered", "name_grams", "name_identical"),
)
_CONTRADICTIONS = (
    "row_date_conflict",
    "weight_against",
    "name_numbers_differ",
    "name_code_differs",
    "row_kind_conflict",
)

LEAST_SLOPES: dict[str, float] = {
    **dict.fromkeys(_AGREEMENTS, 0.05),
    **dict.fromkeys(_CONTRADICTIONS, -0.05),
    "name_numbers_clash": -2.5,
    "rival_none_in_list": 1.5,
    "row_identified": 4.0,
    "row_identified_rival": -2.0,
    "row_unlike_identified": -5.0,
    "row_stated_kind": 1.0,
    "row_kind_rival": -2.0,
    "row_region": 1.0,
    "row_region_conflict": -2.0,
    "row_country_conflict": -0.5,
    "row_position_conflict": -2.0,
    "row_date_distance": -0.5,
    "weight_total": 0.3,
    "weight_lead": 1.5,
    "weight_veto": -3.0,
    "weight_other_place": -1.0,
}
