// Plays the two voices in turn, and takes no answer until both have been heard to their ends.
const [first, second, play, state] = ["first", "second", "play", "state"].map((id) =>
  document.getElementById(id),
);

function start(sound, words) {
  state.textContent = words;
  sound.currentTime = 0;
  sound.play().catch((error) => {
    if (error.name !== "AbortError") {
      state.textContent = "It cannot be played: check that host listen is running, and reload.";
    }
  });
}

play.onclick = () => {
  second.pause();
  start(first, "The first voice, twice");
};
first.onended = () => start(second, "The second voice");
second.onended = () => {
  state.textContent = "Answer, or play it again";
  document.querySelector("fieldset").disabled = false;
};
