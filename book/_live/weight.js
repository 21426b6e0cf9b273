// Slide the weight w, and see the selected rules, their number and the test error.
Live.figure("weight", (data, figure) => {
  const { add, line, dots, count } = Live;
  const { steps } = data;

  const weight = figure.slider(figure.row(), "Weight w", {
    max: steps.length - 1,
    value: data.start,
  });
  const readout = figure.readout();
  const pair = figure.row("live-columns");
  const charts = [
    ["Rules kept", steps.map(({ rules }) => rules.length)],
    [data.measure, steps.map(({ error }) => error)],
  ].map(([title, values]) => ({
    title,
    values,
    plot: figure.plot(pair, `${title} against w`, "live-low", { l: 54 }),
  }));
  const list = add(figure.root, "ol", {
    className: "live-rules",
    tabIndex: 0,
    ariaLabel: "The rules that are kept",
  });
  const items = []; // made when first shown, since a pool has thousands
  const item = (rule) =>
    (items[rule] ??= add(list, "li", {
      textContent: data.rules[rule].map((k) => data.phrases[k]).join(""),
    }));
  let listed = null;

  return (ink) => {
    const i = weight.valueAsNumber;
    const step = steps[i];
    weight.show(step.w);
    readout.textContent = `${count(step.rules.length)} of ${count(data.pool)} rules are kept. ${step.words}`;
    if (listed !== step) {
      list.replaceChildren(...step.rules.map(item));
      list.scrollTop = 0;
      listed = step;
    }
    const places = steps.map(({ w }) => Number(w));
    const margin = (places.at(-1) - places[0]) / 15 || 0.1;
    for (const { title, values, plot } of charts) {
      plot.draw(
        [
          line(places, values, ink.main),
          dots(places, values, ink.main, 6),
          dots([places[i]], [values[i]], ink.accent, 13),
        ],
        {
          xaxis: { range: [places[0] - margin, places.at(-1) + margin], title: "Weight w" },
          yaxis: {
            range: [0, 1.1 * Math.max(...values) || 1],
            exponentformat: "none",
            separatethousands: true,
            title,
          },
        },
      );
    }
  };
});
