"""What is known of some features before any training: which way they move a candidate's log-odds, and how far at
least as they go from 0 to 1. Gold tables cannot show every case, and a network left to itself may take an agreement
in a rare one for a bad sign. With these, more agreement never counts against a candidate, and a veto holds."""

_SLIGHT = 0.05
_AGREEMENTS = """
    name_exact name_similarity name_identical name_same_person name_mention_covered name_covered name_grams
    name_code_shared hint_type hint_words header_words p_subj_ne row_link_out row_link_in row_numbers row_texts
    row_position row_described row_kind row_country row_compatriot row_qualified row_support row_support_share
    row_rare_words cta_t1 cpa_t1 column_type_recall column_class_recall column_description_recall column_place_best
    table_place table_topic relation_agrees weight_for rank_log_odds name_same_words name_variant
    rival_leftover_lead column_habit text_stated rival_specific_lead column_pairing column_sure_inexact
"""
_CONTRADICTIONS = """
    name_mark_missing name_mark_extra name_code_differs row_kind_conflict weight_against
    left_in_mention left_in_name left_in_both text_names_unit text_everyday_word text_explained_by_rival
    column_chance_name veto_other_mark veto_other_word veto_word_more veto_only_similar veto_contradicted
    veto_other_kind veto_chance_name
"""

LEAST_SLOPES: dict[str, float] = {
    **dict.fromkeys(_AGREEMENTS.split(), _SLIGHT),
    **dict.fromkeys(_CONTRADICTIONS.split(), -_SLIGHT),
    "name_trimmed_fits": 0.5,
    "name_by_chance": -0.5,
    "column_beyond_chance": 1.0,
    "name_marks_clash": -2.5,
    "row_date": 1.2,
    "row_date_conflict": -1.0,
    "row_date_distance": -0.5,
    "row_rare_links": 2.0,
    "row_identified": 4.0,
    "row_identified_rival": -2.0,
    "row_stated_kind": 1.0,
    "row_kind_rival": -2.0,
    "row_region": 2.5,
    "row_region_conflict": -2.5,
    "row_country_conflict": -0.5,
    "row_position_conflict": -3.0,
    "rival_none_in_list": 1.5,
    "rival_support_lead": 2.0,
    "rival_date_lead": 1.5,
    "rival_place_lead": 1.0,
    "weight_total": 0.5,
    "weight_lead": 3.5,
    "weight_veto": -3.0,
    "weight_other_place": -1.0,
}
