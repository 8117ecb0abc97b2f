import io
import json
import tarfile
from contextlib import suppress

import numpy as np
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.prepare import prepare
from faultsift.datasets.text_files import tidy

TWEETS = (
    ",count,hate_speech,offensive_language,neither,class,tweet\n"
    "0,3,0,0,3,2,!!! RT @ann_1: tea &amp; cake http://t.co/x &#128514;\n"
    '1,3,0,3,0,1,"@bob you\n""clown"", you"\n'
    "5,3,3,0,0,0,NA\n"
    "6,3,0,0,3,2,Tea &amp; cake https://t.co/y &#128514;\n"
)
HEADLINES = (
    "topic;link;domain;published_date;title;lang\n"
    'SCIENCE;https://example.org/a;example.org;2020-08-06 13:59:45;"Ice melts; ""too late"", they say";en\n'
    "WORLD;https://example.org/b;example.org;2020-08-07 10:00:00;Café owners’ strike ends;en\n"
)
ARTICLES = (
    '"3","Profits up","The firm #39;s best\\year, at  #36;10 million."\n'
    '"4","Rocket flies","It said  quot;go quot;."\n'
)


@pytest.fixture
def mirror(tmp_path):
    def with_files(files):
        for name, content in files.items():
            (path := tmp_path / "mirror" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Downloader(tmp_path / "downloads", tmp_path / "mirror")

    return with_files


def labelled(examples):
    return [
        (text, examples.classes[label]) for text, label in zip(examples.inputs, examples.labels, strict=True)
    ]


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files:
            member = tarfile.TarInfo(f"aclImdb/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return {"imdb/aclImdb_v1.tar.gz": packed.getvalue()}


def test_tidying_leaves_what_only_looks_like_markup():
    assert tidy(" a<br /><BR>b\x85c &lt;3 AT&T x&copy=1 ") == "a b c <3 AT&T x&copy=1"


@pytest.mark.parametrize(
    "content",
    [TWEETS, "\ufeff" + TWEETS, TWEETS.replace("\n", "\r\n"), TWEETS + "\n,,,,,,\n"],
    ids=["clean", "bom", "crlf", "empty rows"],
)
def test_tweets(mirror, content):
    corpus = DATASETS.create("tweets").load(mirror({"tweets/labeled_data.csv": content}))
    assert labelled(corpus.train)[:3] == [
        ("tea & cake http 😂", "neither"),
        ('@user you "clown", you', "offensive"),
        ("NA", "hate"),
    ]


def test_a_retweet_never_lands_in_another_split(mirror):
    store = mirror({"tweets/labeled_data.csv": TWEETS})
    data = prepare("tweets", store, train=None, validation=1, test=1, seed=0)
    assert len(data.train) == len(data.validation) == len(data.test) == 1
    assert data.sensitive
    assert data.notes == ("The mirror's copy of tweets/labeled_data.csv differs from upstream's.",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "labeled_data.csv: Empty CSV"),
        (TWEETS + "7,3\n", "labeled_data.csv: .*Row #6: Expected 7 columns, got 2"),
        (TWEETS + "7,3,0,0,3,9,hello\n", "tweet-4 has the label '9'"),
        (TWEETS + '7,3,0,0,3,"2,never closed', "labeled_data.csv: .*Row #6"),
        (TWEETS.encode("utf-16"), "cannot be read"),
    ],
    ids=["empty", "ragged", "label", "open quote", "utf-16"],
)
def test_a_damaged_file_is_refused_by_place(mirror, content, message):
    with pytest.raises(FaultsiftError, match=message):
        prepare(
            "tweets", mirror({"tweets/labeled_data.csv": content}), train=None, validation=1, test=1, seed=0
        )


def test_newscatcher_has_eight_topics_whichever_occur(mirror):
    corpus = DATASETS.create("newscatcher").load(
        mirror({"newscatcher/labeled_newscatcher_dataset.csv": HEADLINES})
    )
    assert labelled(corpus.train) == [
        ('Ice melts; "too late", they say', "science"),
        ("Café owners’ strike ends", "world"),
    ]
    assert len(corpus.train.classes) == 8


def test_ag_news_is_cut_from_its_test_file_when_a_mirror_has_no_other(mirror):
    corpus = DATASETS.create("ag-news").load(mirror({"ag_news/test.csv": ARTICLES}))
    assert labelled(corpus.train) == [
        ("Profits up. The firm's best year, at $10 million.", "business"),
        ('Rocket flies. It said "go".', "science and technology"),
    ]
    assert corpus.test is None
    assert "2 articles of its test file" in corpus.notes[0]


def test_ag_news_keeps_its_makers_split_unless_told_not_to(mirror):
    store = mirror({"ag_news/test.csv": ARTICLES, "ag_news/train.csv": '"2","Cup won","By us."\n'})
    whole = DATASETS.create("ag-news").load(store)
    assert (labelled(whole.train), len(whole.test), whole.notes) == ([("Cup won. By us.", "sports")], 2, ())
    assert len(DATASETS.create("ag-news:test-only").load(store).train) == 2


def test_imdb_skips_unlabelled_reviews_and_trains_on_no_test_text(mirror):
    files = [
        ("train/pos/0_9.txt", "Fine.<br /><br />See it."),
        ("train/pos/1_8.txt", "In both."),
        ("train/neg/0_1.txt", "Dull\x85 very."),
        ("train/unsup/0_0.txt", "No label."),
        ("train/urls_pos.txt", "No review."),
        ("test/pos/0_7.txt", "In both."),
    ]
    data, repacked = (
        prepare("imdb", mirror(archive(order)), train=None, validation=1, test=None, seed=0)
        for order in (files, files[::-1])
    )
    seen = labelled(data.train) + labelled(data.validation)
    assert sorted(seen) == [("Dull very.", "negative"), ("Fine. See it.", "positive")]
    assert labelled(data.test) == [("In both.", "positive")]
    assert labelled(repacked.train) == labelled(data.train)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("movie-reviews", [("Bad. Very.", "negative"), ("Joy.", "positive")]),
        ("movie-reviews:longest=1", [("Joy.", "positive")]),
        ("movie-reviews:site=rotten-tomatoes", [("tiresome , alas", "negative")]),
    ],
)
def test_movie_reviews_come_from_one_site(tmp_path, monkeypatch, spec, expected):
    rows = b'text,label,source\nBad.<br />Very.,0,imdb\nJoy.,1,imdb\n"tiresome , alas",0,rotten_tomatoes\n'
    monkeypatch.setattr(Downloader, "read_wheel", lambda *_: rows)
    assert labelled(DATASETS.create(spec).load(Downloader(tmp_path)).train) == expected


def test_toy_text_is_the_same_every_time_and_leans_to_its_topic(tmp_path):
    first, second = (DATASETS.create("toy-text").load(Downloader(tmp_path)).train for _ in range(2))
    assert labelled(first) == labelled(second)
    topics = np.bincount(first.labels[["oven" in text for text in first.inputs]])
    assert first.classes[topics.argmax()] == "cooking"
    assert topics.min() > 0


def test_goemotions_gives_sets_of_emotions_or_their_sentiment(mirror):
    rows = "So glad, thanks!\t15,17\ta\nUgh.\t3\tb\nA chair.\t27\tc\nSad and glad.\t17,25\td\n"
    store = mirror({"goemotions/train.tsv": rows, "goemotions/test.tsv": rows})
    test = DATASETS.create("goemotions").load(store).test
    assert (len(test.classes), *test.answers) == (28, "gratitude;joy", "annoyance", "neutral", "joy;sadness")
    moods = DATASETS.create("goemotions:sentiment").load(store).test
    assert labelled(moods) == [("So glad, thanks!", "positive"), ("Ugh.", "negative")]


def test_wikigold_expects_each_sentence_with_its_entities_marked(mirror):
    conll = "Ada I-PER\nKing I-PER\nleft O\nBath I-LOC\n\n-DOCSTART- O\n\nIt O\nrained O\n\n"
    sentences = DATASETS.create("wikigold").load(mirror({"wikigold/wikigold.conll.txt": conll})).train
    assert list(sentences.inputs) == ["Ada King left Bath", "It rained"]
    assert list(sentences.answers) == ["[Ada King](PER) left [Bath](LOC)", "It rained"]


def test_xquad_leaves_out_long_paragraphs(mirror):
    asked = [{"id": "q", "question": "Who?", "answers": [{"text": "Ada"}]}]
    paragraphs = [{"context": context, "qas": asked} for context in ("Ada wrote.", "Ada wrote a lot.")]
    store = mirror({"xquad/xquad.en.json": json.dumps({"data": [{"paragraphs": paragraphs}]})})
    prompts = DATASETS.create("xquad:longest=3").load(store).train
    assert (*prompts.inputs, *prompts.answers) == ("question: Who? context: Ada wrote.", "Ada")


@pytest.mark.parametrize("name", DATASETS.names())
def test_a_source_declares_what_it_asks_a_mirror_for(name, tmp_path):
    """Or a change to that file would not change the key."""

    class Recording(Downloader):
        def mirrored(self, path):
            declared = [getattr(file, "path", file) for file in source.files]
            assert any(path.startswith(each) for each in declared)

        def read_wheel(self, wheel, member):  # a wheel is used only if it matches its checksum
            raise FaultsiftError("No wheel.")

    source = DATASETS.create(name)
    with suppress(FaultsiftError):
        source.load(Recording(tmp_path, tmp_path))
