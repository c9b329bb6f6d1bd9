"""The headline in the descriptions of the summary run and of the experiment."""

from types import SimpleNamespace

from foldwise.tracking.answer import MAX_TAG_LENGTH, serialize_changes, update_answer
from foldwise.tracking.markdown import append_section, remove_section
from foldwise.tracking.tags import CHANGE_SUMMARY_TAG, NOTE_TAG
from tests.support.headlines import make_headline


class FakeClient:
    """One run in one experiment."""

    def __init__(self, run_description=None):
        self.run_tags = {
            NOTE_TAG: run_description or append_section("My note.", ""),
            CHANGE_SUMMARY_TAG: serialize_changes(["Since\nthen."]),
        }
        self.experiment_tags = {NOTE_TAG: "The links."}
        self.write_count = 0

    def get_run(self, run_id):
        return SimpleNamespace(info=SimpleNamespace(experiment_id="1"), data=SimpleNamespace(tags=self.run_tags))

    def get_experiment(self, experiment_id):
        return SimpleNamespace(tags=self.experiment_tags)

    def set_tag(self, run_id, key, value):
        self.run_tags[key] = value
        self.write_count += 1

    def set_experiment_tag(self, experiment_id, key, value):
        self.experiment_tags[key] = value
        self.write_count += 1


def write_answer(client, **values):
    verdict = SimpleNamespace(answer=make_headline(**values), imputers=SimpleNamespace(summary="For prediction."))
    update_answer(client, "run", verdict)
    return client.run_tags[NOTE_TAG], client.experiment_tags[NOTE_TAG]


def test_descriptions_have_the_parts_of_the_headline_in_order():
    run_description, experiment_description = write_answer(FakeClient(), warnings=["'a' may leak."], caveats=["Much."])
    opening = ["Use the final model", "The baseline", "Validation", "may leak", "Much.", "Since then."]
    phrases = [*opening, "| imputer | mean | knn | 0.025 | log loss |", "final: mean/none/logistic", "For prediction."]
    assert sorted(phrases, key=run_description.index) == phrases
    assert sorted([*opening, "The links."], key=experiment_description.index) == [*opening, "The links."]


def test_a_new_answer_replaces_the_old_one_and_keeps_the_users_text():
    client = FakeClient()
    write_answer(client, metric_title="old metric")
    descriptions = write_answer(client)
    assert [remove_section(description) for description in descriptions] == ["My note.", "The links."]
    assert not any("old metric" in description for description in descriptions)


def test_an_unchanged_answer_is_not_written_again():
    client = FakeClient()
    write_answer(client)
    write_answer(client)
    assert client.write_count == 2


def test_a_run_description_that_the_user_has_replaced_is_kept():
    run_description, _ = write_answer(FakeClient("Mine."))
    assert run_description == "Mine."


def test_many_long_warnings_are_counted_and_fit_in_a_tag():
    for description in write_answer(FakeClient(), warnings=["![image](x) " * 500] * 40):
        assert len(description) <= MAX_TAG_LENGTH
        assert "40 warnings" in description
        assert "![image]" not in description
