/** Within this many pixels, the view is at its end. */
const slack = 24;

/** Keeps the end of the content in view, until the user scrolls up or unfolds a row. The result starts that again. */
export function followEnd(scroller: HTMLElement, content: HTMLElement): () => void {
  let isFollowing = true;
  let lastTop = 0;
  const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < slack;

  function follow(): void {
    isFollowing = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  }

  scroller.onscroll = () => {
    isFollowing = isAtEnd() || (isFollowing && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  };
  scroller.onclick = (event) => {
    const target = event.target as Element;
    if (target.closest('.undo, .redo')) follow(); // their report comes at the end
    else if (target.closest('details:not([open]) > summary, .fold:not(.closed) > .more') && !target.closest('summary button')) isFollowing = false;
  };
  const resizes = new ResizeObserver(() => (isFollowing || isAtEnd()) && follow());
  resizes.observe(content);
  resizes.observe(scroller);
  // The browser scrolls up when the content shrinks. If it grows again within that frame, that would pass for the user's scrolling.
  new MutationObserver(() => isFollowing && follow()).observe(document.body, { childList: true, subtree: true });
  return follow;
}
