"""The listeners' pages, on loopback. Nothing that they are sent names a speaker or a channel."""

import io
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import soundfile
from cheroot import wsgi
from flask import Blueprint, Flask, abort, redirect, render_template, request, send_file, url_for
from werkzeug import Response

from voxlatch_unit import RATE

from .study import Study

_GAP = RATE // 2  # samples of silence after each take


def create(study: Study, secret: str) -> Flask:
    """The secret begins each path, so that other accounts and web sites get at no voice."""
    app, pages = Flask(__name__), Blueprint("pages", __name__, url_prefix=f"/{secret}")

    def answers_of(listener: int) -> list[bool]:
        return study.answers[listener] if listener in study.answers else abort(404)

    @pages.get("/")
    def start() -> str:
        return render_template("start.html", answers=study.answers, total=len(study.pairs))

    @pages.post("/")
    def add_listener() -> Response:
        return redirect(url_for(".trial", listener=study.add_listener()), 303)

    @pages.get("/<int:listener>")
    def trial(listener: int) -> str:
        number, total = len(answers_of(listener)), len(study.pairs)
        return render_template("trial.html", listener=listener, number=number, total=total)

    @pages.post("/<int:listener>/<int:number>")
    def answer(listener: int, number: int) -> Response:
        answers_of(listener)
        if request.form["answer"] not in ("same", "different"):
            abort(400)
        study.answer(listener, number, request.form["answer"] == "same")
        return redirect(url_for(".trial", listener=listener), 303)

    @pages.get("/<int:listener>/<int:number>/<any(first, second):voice>.wav")
    def sound(listener: int, number: int, voice: str) -> Response:
        if not number == len(answers_of(listener)) < len(study.pairs):
            abort(404)
        shown = study.trials(listener)[number]
        takes = study.reference(shown) if voice == "first" else [study.test(shown)]
        file = io.BytesIO()
        joined = np.concatenate([np.pad(take, (0, _GAP)) for take in takes])
        soundfile.write(file, joined, RATE, "PCM_16", format="WAV")
        return send_file(io.BytesIO(file.getvalue()), "audio/wav")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "default-src 'self'; frame-ancestors 'none'"
        response.headers["Cache-Control"] = "no-store"
        return response

    app.register_blueprint(pages)
    return app


@contextmanager
def served(study: Study) -> Iterator[str]:
    """Serves while the block runs, and gives the address of the first page."""
    secret = secrets.token_urlsafe(16)
    server = wsgi.Server(("127.0.0.1", 0), create(study, secret))
    server.prepare()
    try:
        threading.Thread(target=server.serve, daemon=True).start()
        yield f"http://127.0.0.1:{server.bind_addr[1]}/{secret}/"
    finally:
        server.stop()
