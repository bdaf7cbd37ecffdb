// <sound-player src name duration peaks wide>: a play button, and with `wide` a waveform to seek in.
// All sound goes through <audio>, which iOS plays in silent mode too. One sound plays at a time.
let playing = null;

class SoundPlayer extends HTMLElement {
  connectedCallback() {
    if (this.audio) return;
    this.audio = new Audio();
    this.audio.preload = "none";
    this.audio.src = this.getAttribute("src");
    this.innerHTML = `<button type="button" class="play"></button>`;
    this.button = this.firstChild;
    this.button.onclick = () => this.toggle();
    if (this.hasAttribute("wide")) this.addWaveform();
    for (const event of ["play", "pause", "error"]) this.audio.addEventListener(event, () => this.show());
    this.show();
  }

  disconnectedCallback() {
    this.audio.pause();
  }

  addWaveform() {
    const peaks = [...(this.getAttribute("peaks") || "0".repeat(64))];
    const bars = peaks.map((digit, x) => {
      const height = parseInt(digit, 36) + 1;
      return `M${x + 0.5} ${18 - height / 2}v${height}`;
    });
    const svg = `<svg viewBox="0 0 ${peaks.length} 36" preserveAspectRatio="none" aria-hidden="true"><path d="${bars.join("")}"/></svg>`;
    this.insertAdjacentHTML(
      "beforeend",
      `<span class="wave">${svg}${svg}<input type="range" max="1" step="0.02" value="0"></span><span class="time"></span>`,
    );
    this.slider = this.querySelector("input");
    this.slider.setAttribute("aria-label", `Position in ${this.getAttribute("name")}`);
    this.slider.oninput = () => {
      if (this.duration) this.audio.currentTime = this.slider.value * this.duration;
      this.show();
    };
  }

  get duration() {
    return this.audio.duration || Number(this.getAttribute("duration"));
  }

  toggle() {
    if (!this.audio.paused && !this.audio.error) return this.audio.pause();
    playing?.audio.pause();
    playing = this;
    if (this.audio.error) this.audio.load();
    this.audio.play().catch(() => this.show());
  }

  show() {
    const on = !this.audio.paused && !this.audio.error;
    this.toggleAttribute("playing", on);
    this.toggleAttribute("failed", Boolean(this.audio.error));
    this.button.title = this.audio.error ? "The audio could not be loaded" : "";
    this.button.setAttribute("aria-label", `${on ? "Pause" : "Play"} ${this.getAttribute("name")}`);
    if (!this.slider) return;
    const played = this.audio.currentTime / this.duration || 0;
    this.slider.value = played;
    this.style.setProperty("--played", `${played * 100}%`);
    this.lastChild.textContent = this.duration ? `${this.duration.toFixed(1)} s` : "";
    cancelAnimationFrame(this.frame);
    if (on) this.frame = requestAnimationFrame(() => this.show());
  }
}

customElements.define("sound-player", SoundPlayer);
