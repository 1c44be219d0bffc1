// Keeps new photos from pushing aside the ones on the screen.

/**
 * `photos` without those that would newly appear between two `visible` ones. They are let in once
 * the user has scrolled on. A photo in `shownBefore`, or an edit of a visible one, is not new.
 */
export function withoutIntruders(photos, visible, shownBefore) {
  const visibleIds = new Set(visible.map(({ id }) => id));
  const visiblePaths = new Set(visible.map(({ path }) => path));
  const first = photos.findIndex(({ id }) => visibleIds.has(id));
  const last = photos.findLastIndex(({ id }) => visibleIds.has(id));
  return photos.filter(({ id, paths }, index) =>
    index <= first || index >= last || shownBefore.has(id) || paths.some((path) => visiblePaths.has(path)));
}
