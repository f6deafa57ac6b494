import numpy as np

from alligator_tasks.scoring.linker import Ranked
from tests.support.features import Dump, Scene, thing

GRAPH = Dump(cook=thing("Cook"), county=thing("Cook County"), islands=thing("Cook Islands"))


def test_a_hopeless_candidate_stays_in_the_running_if_its_column_suggests_it_and_the_best_is_in_doubt():
    candidates = Scene(GRAPH, "Name\nCook", Name={"implied": "county"})._candidates

    def running(best):
        kept = Ranked(candidates, best * (candidates.entity_keys == GRAPH.key("cook"))).in_the_running()
        return {candidates.entities[hit].name for hit in candidates.pair_hit[np.flatnonzero(kept)]}

    assert (running(0.9), running(0.999)) == ({"Cook", "Cook County"}, {"Cook"})
