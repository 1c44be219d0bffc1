// Swipes by one finger. The picture follows the finger, and pinching is left to the browser.

const MIN_DISTANCE = 60;

export function onSwipe(surface, follower, { left, right, down }) {
  let start = null;
  const moved = (event) => [event.clientX - start.clientX, event.clientY - start.clientY];
  const release = () => {
    start = null;
    follower.style.translate = "";
  };
  // Once zoomed in, a drag pans.
  visualViewport.addEventListener("resize", () =>
    surface.classList.toggle("zoomed", visualViewport.scale > 1.01));
  surface.onpointerdown = (event) => {
    release();
    if (event.pointerType !== "mouse" && event.isPrimary && !event.target.closest(".strip")) start = event;
  };
  surface.onpointermove = (event) => {
    if (!start) return;
    const [x, y] = moved(event);
    follower.style.translate = Math.abs(x) > Math.abs(y) ? `${x}px 0` : `0 ${Math.max(0, y)}px`;
  };
  surface.onpointercancel = release;
  surface.onpointerup = (event) => {
    if (!start) return;
    const [x, y] = moved(event);
    release();
    if (Math.abs(x) > Math.max(MIN_DISTANCE, Math.abs(y))) (x < 0 ? left : right)();
    else if (y > MIN_DISTANCE * 2) down();
  };
}
