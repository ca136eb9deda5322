"""A voice in the service."""

import sqlite3
from contextlib import closing
from dataclasses import replace

from games import LAMP
from providers import Provider, completion, error
from serving import in_process, invite, logged, running

from haggler.agents.baselines import AcceptFirst
from haggler.agents.voice import Voice
from haggler.serve.prose.reading import HANDED_OVER
from haggler.serve.speaking import RESTATE, Speaker

DESCRIPTION = "The arm folds flat. It takes an E27 bulb."


def test_a_voice_answers_from_the_listing_and_words_only_what_the_guard_has_passed(tmp_path):
    prompts = []

    def backend(asked, settings):
        with closing(sqlite3.connect(tmp_path / "haggler.sqlite", timeout=5)) as database:
            database.execute("BEGIN IMMEDIATE")  # no transaction waits for the voice
        prompts.append(text := asked[0].messages[-1]["content"])
        if "Say:" in text:
            return ["I understand. How about $100?"]
        return ["It is waterproof." if "rain" in text else "Yes! It takes an E27 bulb."]

    speaker = Speaker(lambda: Voice("hf:speaker", backend), 20, is_api=False)
    with in_process(
        tmp_path, AcceptFirst(), products=[replace(LAMP, description=DESCRIPTION)], speaker=speaker
    ) as client:
        (buyer,) = invite(client)
        state = buyer.say("Which bulb?")
        assert (state["message"], state["question"]) == ('The listing says: "It takes an E27 bulb."', None)
        state = buyer.say("Which bulb? Is the arm rainproof?")
        assert state["message"].endswith(f'bulb." {HANDED_OVER}') and "rain" in state["question"]
        assert buyer.say("Does the arm swivel?")["message"] == HANDED_OVER  # it picks the bulb
        assert buyer.bid(30)["message"] == "I understand. How about $100?"  # the player's acceptance was vetoed
        assert buyer.bid(70)["message"] == "It's a deal at $70.00."
        assert logged(client, "verdict")[0]["rule"] == "below_cost" and "$40" not in str(prompts)

        prompts.clear()
        for marks in range(2, 104):  # a voice would remember its answer to the very same words
            buyer.send("POST", "/messages", {"message": "Which bulb" + "?" * marks}, **{"Idempotency-Key": "the same"})
        assert len(prompts) == 97


def test_an_api_voice_reads_other_languages_but_cannot_bind_and_may_fail(tmp_path):
    english = {
        "Te doy ochenta y cinco": "I offer 85.",
        "Vale, pero con envío gratis": "I offer 85. Only if you deliver.",
        "Quizá sí, quizá luego": "Yes",
    }

    def script(number, body):
        system, heard = (message["content"] for message in body["messages"])
        if number == 0:
            return error(401, "Bad key")
        return completion(english[heard] if system == RESTATE else "Thank you.")

    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nlamp,Desk lamp,100,40\n")
    with (
        Provider(script) as provider,
        running(tmp_path, f"threshold:80+voice:api:mock@{provider.url}", "--catalog", "shop.csv") as (_, client),
    ):
        (buyer,) = invite(client)
        assert buyer.say("Te doy ochenta y cinco")["message"] == HANDED_OVER
        assert buyer.say("Vale, pero con envío gratis")["message"].startswith("I can agree on the price only")
        assert buyer.say("Quizá sí, quizá luego")["deal"] is None
        assert [buyer.say("Te doy ochenta y cinco")[key] for key in ("to_confirm", "bid")] == ["85.00", None]
        assert buyer.say("yes")["message"] == "Thank you. It's a deal at $85.00."
