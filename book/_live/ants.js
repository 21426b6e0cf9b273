// Step through a recorded CACS run: the ants, their bell, and its width.
Live.figure("ants", (data, figure) => {
  const { line, dots, count } = Live;

  const transport = figure.row();
  const readout = figure.readout();
  const frame = figure.player(transport, "Iteration", data.iterations.length, readout);
  const bell = figure.plot(
    figure.root,
    "The pheromone bell of one variable, with the ants on it",
    "live-low",
  );
  const choices = figure.row();
  const chosen = figure.select(
    choices,
    "Variable",
    data.variables.map(({ name }) => name),
  );
  const zoom = figure.checkbox(choices, "Zoom in on the bell");
  const pair = figure.row("live-columns");
  const width = figure.plot(pair, "The bell's width against the iterations", "live-low", { l: 56 });
  const fit = figure.plot(pair, "The best rule base so far, over the samples", "live-low");

  return (ink) => {
    const t = frame.valueAsNumber;
    const variable = data.variables[chosen.selectedIndex];
    const [center, sigma, ants] = [variable.center[t], variable.sigma[t], variable.ants[t]];
    const winner = data.winners[t];
    frame.show(count(data.iterations[t]));
    readout.textContent =
      `σ = ${sigma && sigma.toPrecision(2)}. Best E = ${data.best[t].toPrecision(4)}, ` +
      (winner === null ? "and no ant beats it." : "just found by the starred ant.");

    // The recording gives each position as a number of sigmas from the bell's centre.
    const at = (z) => (zoom.checked ? 0 : center) + z * sigma;
    const reach = Math.max(4, ...ants.map(Math.abs)) * sigma || 1;
    const [low, high] = zoom.checked ? [-reach, reach] : variable.bounds;
    const inView = (x) => Math.min(Math.max(x, low), high); // z and sigma are rounded
    const ant = (z, j) => (j === winner ? [ink.accent, 16, "star"] : [ink.text, 8, "circle"]);
    const looks = [0, 1, 2].map((k) => ants.map((z, j) => ant(z, j)[k]));
    bell.draw(
      [
        {
          ...line(data.bell.z.map(at), data.bell.tau, ink.main),
          fill: "tozeroy",
          fillcolor: ink.wash,
        },
        line([at(0), at(0)], [0, 1], ink.main, 1),
        dots(
          ants.map(at).map(inView),
          ants.map((_, j) => (j + 0.5) / ants.length),
          ...looks,
        ),
      ],
      {
        xaxis: zoom.checked
          ? { range: [low, high], nticks: 5, title: "Distance from the best point" }
          : { range: [low, high], title: "Value of the variable" },
        yaxis: { range: [0, 1.08], dtick: 0.5, title: "Pheromone τ" },
      },
    );

    const others = data.variables.map((other) => line(data.iterations, other.sigma, ink.muted, 1));
    width.draw(
      [
        ...others,
        line(data.iterations, variable.sigma, ink.main),
        dots([data.iterations[t]], [sigma || 10 ** data.decades[0]], ink.accent, 10),
      ],
      {
        xaxis: {
          type: "log",
          dtick: 1,
          tickformat: ",",
          title: "Iteration",
          range: [0, Math.log10(data.iterations.at(-1) + 1)],
        },
        yaxis: { type: "log", nticks: 5, title: "Width σ", range: data.decades },
      },
    );
    fit.draw([dots(data.x, data.y, ink.muted, 4), line(data.x, data.fits[t], ink.main)], {
      xaxis: { range: [data.x[0], data.x.at(-1)], title: "Input x" },
      yaxis: { range: [0, 1.1], dtick: 0.5, title: "Best output y" },
    });
  };
});
