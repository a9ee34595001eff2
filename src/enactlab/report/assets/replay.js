for (const root of document.querySelectorAll(".replay")) {
  const scenes = JSON.parse(root.querySelector("script").textContent);
  const [canvas, menu, button, slider, clock] =
    ["canvas", "select", "button", "input", "output"].map((tag) => root.querySelector(tag));
  const pen = canvas.getContext("2d");
  let timer = null;

  // What never changes is stored as a single frame.
  const current = (item) => item.frames[Math.min(slider.valueAsNumber, item.frames.length - 1)];

  function drawShapes(scene, room) {
    const [left, right, bottom, top] = scene.bounds;
    const scale = 0.96 * Math.min(room / (right - left), canvas.height / (top - bottom));
    const X = (x) => room / 2 + scale * (x - (left + right) / 2);
    const Y = (y) => canvas.height / 2 - scale * (y - (bottom + top) / 2);
    for (const shape of scene.shapes) {
      const [alpha, ...v] = current(shape);
      if (!alpha || v.includes(null)) continue;
      pen.globalAlpha = alpha;
      pen.fillStyle = pen.strokeStyle = shape.colour;
      pen.lineWidth = 2 * (shape.width ?? 1.5);
      pen.lineCap = pen.lineJoin = "round";
      pen.beginPath();
      if (shape.kind === "circle") pen.arc(X(v[0]), Y(v[1]), scale * Math.abs(v[2]), 0, 2 * Math.PI);
      else for (let i = 0; i < v.length; i += 2) pen.lineTo(X(v[i]), Y(v[i + 1]));
      if (shape.fill) pen.fill();
      else pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  function drawMeters(meters, left) {
    const pitch = Math.min(52, (canvas.height - 40) / meters.length);
    pen.fillStyle = "#fff";
    pen.fillRect(left, 0, canvas.width - left, canvas.height);
    pen.font = `${Math.min(24, 0.8 * pitch)}px system-ui, sans-serif`;
    pen.textAlign = "right";
    pen.textBaseline = "middle";
    meters.forEach((meter, i) => {
      const y = canvas.height / 2 + pitch * (i + 0.5 - meters.length / 2);
      const level = Math.max(0, Math.min(1, current(meter) ?? 0));
      pen.fillStyle = "#59636e";
      pen.fillText(meter.label, left + 190, y, 185);
      for (const [colour, length] of [["#eceff2", 1], [meter.colour, level]]) {
        pen.fillStyle = colour;
        pen.fillRect(left + 205, y - 0.3 * pitch, 225 * length, 0.6 * pitch);
      }
    });
  }

  function draw() {
    const scene = scenes[menu.selectedIndex];
    const room = canvas.width - (scene.meters.length ? 460 : 0);
    slider.max = scene.times.length - 1;
    pen.clearRect(0, 0, canvas.width, canvas.height);
    drawShapes(scene, room);
    drawMeters(scene.meters, room);
    clock.textContent = `t = ${+scene.times[slider.valueAsNumber].toFixed(2)}`;
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  }

  function play() {
    if (slider.value === slider.max) slider.value = 0;
    button.textContent = "Pause";
    timer = setInterval(() => {
      slider.stepUp();
      draw();
      if (slider.value === slider.max) pause();
    }, 33);
  }

  for (const scene of scenes) menu.add(new Option(scene.title));
  menu.onchange = () => { slider.value = 0; draw(); };
  slider.oninput = () => { pause(); draw(); };
  button.onclick = () => (timer ? pause() : play());
  draw();
}
