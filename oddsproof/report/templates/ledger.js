const filters = document.getElementById("filters");
const claims = [...document.querySelectorAll(".claim")];
const getSearchText = (claim) =>
  [...claim.querySelectorAll(".searchable, .id")].map((part) => part.textContent).join(" ");

function applyFilters() {
  const values = new FormData(filters);
  const verdicts = values.getAll("verdict");
  const terms = values.get("query").toLowerCase().split(/\s+/);
  for (const claim of claims) {
    const text = getSearchText(claim).toLowerCase();
    claim.hidden = !(
      (verdicts.length === 0 || verdicts.includes(claim.dataset.verdict)) &&
      ["", claim.dataset.kind].includes(values.get("kind")) &&
      ["", claim.parentElement.dataset.title].includes(values.get("chapter")) &&
      terms.every((term) => text.includes(term))
    );
  }
  for (const chapter of document.querySelectorAll(".chapter")) {
    chapter.hidden = !chapter.querySelector(".claim:not([hidden])");
  }
  filters.elements.visibleCount.value = `${claims.filter((claim) => !claim.hidden).length} of ${claims.length}`;
}

// A link to a hidden claim resets the filters.
function revealClaim(hash) {
  const claim = claims.find(({ id }) => [id, encodeURIComponent(id)].includes(hash.slice(1)));
  if (!claim) return;
  if (claim.hidden) {
    filters.reset();
    applyFilters();
  }
  claim.open = true;
  claim.scrollIntoView();
}

filters.hidden = false;
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", () => revealClaim(location.hash));
// A second click on the same link changes no hash.
addEventListener("click", ({ target }) => target.hash && revealClaim(target.hash));
applyFilters();
revealClaim(location.hash);
