// What the live figures share: controls, plots in the page's theme, and a late start for plotly.
// These are plain scripts, because a browser refuses modules on a page opened from a file.
window.Live ??= (() => {
  const MARGIN = { l: 48, r: 12, t: 8, b: 40 };
  const INKS = ["text", "muted", "grid", "main", "wash", "accent"];
  const FRAME_MS = 280;
  let plotly;

  /** Append an element. Text goes in as `textContent`, so it can never become markup. */
  function add(parent, tag, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  /** Plotly is 5 MB, so it loads once the page is up and a figure is about to be seen. */
  async function plotlyFor(root) {
    if (document.readyState !== "complete") {
      await new Promise((loaded) => addEventListener("load", loaded));
    }
    await new Promise((seen) => {
      const near = (entries) => entries.some((entry) => entry.isIntersecting) && seen();
      new IntersectionObserver(near, { rootMargin: "600px" }).observe(root);
    });
    plotly ??= new Promise((onload, onerror) => {
      add(document.head, "script", { src: root.dataset.plotly, onload, onerror });
    });
    return plotly;
  }

  class Figure {
    constructor(root, build) {
      this.root = root;
      this.ready = plotlyFor(root);
      this.ready.catch(() => root.closest(".live-figure").classList.add("live-failed"));
      this.render = build(JSON.parse(root.querySelector("script").textContent), this);
      // After Back, a browser would restore the controls and tell no script.
      for (const control of root.querySelectorAll("input, select")) control.autocomplete = "off";
      this.refresh();
      const refresh = () => this.refresh();
      root.addEventListener("input", refresh);
      new ResizeObserver(refresh).observe(root);
      new MutationObserver(refresh).observe(document.documentElement, {
        attributeFilter: ["data-theme"],
      });
    }

    refresh() {
      const style = getComputedStyle(this.root);
      this.ink = Object.fromEntries(INKS.map((ink) => [ink, style.getPropertyValue(`--${ink}`)]));
      this.render(this.ink);
    }

    row(className = "live-controls") {
      return add(this.root, "div", { className });
    }

    readout() {
      return add(this.root, "p", { className: "live-readout", role: "status" });
    }

    button(parent, textContent, action) {
      const onclick = () => {
        action();
        this.refresh();
      };
      return add(parent, "button", { type: "button", textContent, onclick });
    }

    select(parent, name, choices) {
      const select = add(add(parent, "label", { textContent: name }), "select", {
        ariaLabel: name,
      });
      select.append(...choices.map((choice) => new Option(choice)));
      return select;
    }

    checkbox(parent, name) {
      const label = add(parent, "label");
      const box = add(label, "input", { type: "checkbox" });
      label.append(name);
      return box;
    }

    /** A slider, with a method `show(text)` that puts its value into words beside it. */
    slider(parent, name, range) {
      const label = add(parent, "label", { className: "live-slider" });
      add(label, "span", { textContent: name });
      const slider = add(label, "input", { type: "range", ariaLabel: name, min: 0, ...range });
      const shown = add(label, "span", { className: "live-value" });
      slider.show = (text) => (slider.ariaValueText = shown.textContent = text);
      return slider;
    }

    /** A slider over the frames of a recording, with buttons to step and to play. */
    player(parent, name, frames, readout) {
      let timer = null;
      const playing = (on) => {
        clearInterval(timer);
        timer = on ? setInterval(advance, FRAME_MS) : null;
        play.textContent = on ? "Pause" : "Play";
        readout.ariaLive = on ? "off" : "polite";
      };
      const atEnd = () => slider.value === slider.max;
      const advance = () => {
        slider.stepUp();
        if (atEnd()) playing(false);
        this.refresh();
      };
      const step = (by) => () => {
        playing(false);
        slider.value = slider.valueAsNumber + by;
      };
      const play = this.button(parent, "Play", () => {
        if (!timer && atEnd()) slider.value = 0;
        playing(!timer);
      });
      this.button(parent, "Back", step(-1));
      this.button(parent, "Step", step(1));
      const slider = this.slider(parent, name, { max: frames - 1, value: 0 });
      slider.addEventListener("input", () => playing(false));
      return slider;
    }

    /** A plot with `draw(traces, layout)`, and an `area` that covers exactly its axes. */
    plot(parent, ariaLabel, className = "", margins = {}) {
      const margin = { ...MARGIN, ...margins };
      const frame = add(parent, "div", { className: `live-plot ${className}` });
      const canvas = add(frame, "div", { role: "img", ariaLabel });
      const area = add(frame, "div", { className: "live-area" });
      area.style.inset = `${margin.t}px ${margin.r}px ${margin.b}px ${margin.l}px`;
      let waiting = null;

      const paint = () => {
        const [traces, layout] = waiting;
        waiting = null;
        if (!frame.clientWidth) return; // hidden, as in print
        const { text, muted, grid } = this.ink;
        const axis = ({ title, ...rest } = {}) => ({
          title: { text: title, standoff: 6 },
          gridcolor: grid,
          linecolor: muted,
          zeroline: false,
          exponentformat: "power",
          ...rest,
        });
        const whole = {
          width: frame.clientWidth,
          height: frame.clientHeight,
          margin: { ...margin, autoexpand: false },
          font: { color: text, size: 11, family: getComputedStyle(frame).fontFamily },
          paper_bgcolor: "rgba(0,0,0,0)",
          plot_bgcolor: "rgba(0,0,0,0)",
          showlegend: false,
          ...layout,
          xaxis: axis(layout.xaxis),
          yaxis: axis(layout.yaxis),
        };
        // A static plot leaves a finger free to scroll the page.
        Plotly.react(canvas, traces, whole, { staticPlot: true, typesetMath: false });
      };
      const draw = (traces, layout) => {
        if (!waiting)
          this.ready.then(
            () => requestAnimationFrame(paint),
            () => {},
          );
        waiting = [traces, layout];
      };
      return { area, draw };
    }
  }

  return {
    add,
    line: (x, y, color, width = 2) => ({ x, y, mode: "lines", line: { color, width } }),
    dots: (x, y, color, size, symbol = "circle") => ({
      x,
      y,
      mode: "markers",
      marker: { color, size, symbol, opacity: 1, line: { width: 0 } },
      cliponaxis: false,
    }),
    count: (number) => number.toLocaleString("en"),

    /** Start every figure of this kind. `build(data, figure)` returns `render(ink)`. */
    figure(kind, build) {
      for (const root of document.querySelectorAll(`.live-${kind}:not(.started)`)) {
        root.classList.add("started");
        new Figure(root, build);
      }
    },
  };
})();
