from service.console import say


def test_a_message_stays_out_of_the_answer_when_standard_error_is_closed(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.stderr", None)
        say("Failed: a.jpg")
    assert capsys.readouterr().out == ""
