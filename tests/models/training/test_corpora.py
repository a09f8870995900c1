import pytest

from dsp.errors import QuaverError
from models.training.corpora import load_corpora, load_corpus
from models.training.layouts import read_layouts
from models.training.tasks import FEAR, choose_tasks, clips_for

CLEAN = "path,label,speaker,sex,age\nclips/a.wav,fear,ann,f,81\nclips/b.wav,joy,bo,m,\n"


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def load(folder, text):
    lay_out(folder, "clips/a.wav", "clips/b.wav")
    (folder / "labels.csv").write_text(text)
    return load_corpus(folder)


def facts(clip):
    return clip.corpus, clip.speaker, clip.label, clip.sex, clip.age


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("wav/08a01Ab.wav", ("emodb", "08", "fear", "f", 34)),
        ("wav/03a01Fa.wav", ("emodb", "03", "joy", "m", 31)),
        ("AudioWAV/1001_DFA_HAP_XX.wav", ("cremad", "1001", "joy", None, None)),
        ("Actor_12/03-01-06-02-01-02-12.wav", ("ravdess", "12", "fear", "f", None)),
        ("m2/pau-m2-l3.wav", ("emovo", "m2", "fear", "m", None)),
        ("AudioData/DC/a01.wav", ("savee", "dc", "anger", "m", None)),
        ("AudioData/JK/sa15.wav", ("savee", "jk", "sadness", "m", None)),
        ("ALL/KL_su03.wav", ("savee", "kl", "surprise", "m", None)),
    ],
)
def test_native_layouts(tmp_path, name, expected):
    lay_out(tmp_path, name, "README.txt", f"copy/{name}")
    assert [facts(clip) for clip in load_corpus(tmp_path)] == [expected]


@pytest.mark.parametrize("corpus", ["emodb", "cremad", "ravdess", "emovo"])
def test_file_names_say_what_the_manifests_do(data, corpus):
    assert set(read_layouts(data / corpus)) == set(load_corpus(data / corpus / "manifest.csv"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.upper(),
        "\ufeffMy clips;;\n\n" + CLEAN.replace(",", ";") + ";;;;\n",
        "Speaker,Gender,Age,Emotion,File name\nAnn ,Female,81.0,Fearful,clips\\a.wav\n"
        "bo,male,n/a,Happy,./clips/b.wav\n",
        CLEAN + "clips/../clips/a.wav,fear,ann,f,81\n",
    ],
)
def test_a_list_as_people_type_it_gives_the_same_clips(tmp_path, text):
    clips = load(tmp_path, text)
    assert [clip.path for clip in clips] == [tmp_path / "clips/a.wav", tmp_path / "clips/b.wav"]
    assert [facts(clip)[1:] for clip in clips] == [
        ("ann", "fear", "f", 81),
        ("bo", "joy", "m", None),
    ]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("b.wav", "c.wav", r"row 3: there is no file .*c\.wav"),
        ("b.wav", "b\0.wav", "row 3: there is no file"),
        ("b.wav", "b" * 5000, "row 3: there is no file"),
        ("joy", "joy" * 20, "row 3: a label is at most 40"),
        ("bo", "", "row 3: the speaker is empty"),
        ("81", "old", 'row 2: the age "old"'),
        ("b.wav", "a.wav", r"row 3: a\.wav has another label or speaker in .*row 2"),
        ("speaker", "who", 'column named "speaker"'),
    ],
)
def test_a_mistake_names_its_row(tmp_path, old, new, complaint):
    with pytest.raises(QuaverError, match=complaint):
        load(tmp_path, CLEAN.replace(old, new))


def test_a_speaker_in_two_lists_is_one_person(tmp_path):
    lay_out(tmp_path, "a.wav", "b.wav")
    for name, speaker in ("a", "03"), ("b", "3"):
        (tmp_path / f"{name}.csv").write_text(f"path,label,speaker\n{name}.wav,fear,{speaker}\n")
    first, second = load_corpora([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert first.person == second.person


def test_a_path_may_be_a_string(tmp_path):
    assert load(tmp_path, CLEAN) == load_corpus(str(tmp_path / "labels.csv"))


def test_strange_labels_make_a_head_of_their_own_and_never_join_one_of_quavers(tmp_path):
    clips = load(tmp_path, CLEAN.replace("fear", "Agitated").replace("joy", "happy"))
    (task,) = choose_tasks(clips)
    assert (task.name, task.classes) == ("custom", ("agitated", "happy"))
    with pytest.raises(QuaverError, match='row 2: unknown label "agitated" for the fear head'):
        choose_tasks(clips, ["fear"])
    for name in "fear", "emotion_personal", "a/b", "Mood.x":
        with pytest.raises(QuaverError, match="cannot be named"):
            choose_tasks(clips, head=name)


def test_an_unknown_folder_says_how_to_list_it(tmp_path):
    lay_out(tmp_path, "take1.wav")
    with pytest.raises(QuaverError, match=r"labels\.csv, with the columns path, label and speaker"):
        load_corpus(tmp_path)


def test_labels_choose_the_tasks_and_a_small_class_is_named(tmp_path):
    clips = load(tmp_path, CLEAN)
    assert choose_tasks(clips) == [FEAR]
    with pytest.raises(QuaverError, match="emotion head needs clips labelled anger and neutral"):
        choose_tasks(clips, ["emotion"])
    with pytest.raises(QuaverError, match="clips have 1: fear"):
        choose_tasks(clips[:1])
    with pytest.raises(QuaverError, match='row 3: the class "other" is too small to split'):
        clips_for([FEAR], clips)
