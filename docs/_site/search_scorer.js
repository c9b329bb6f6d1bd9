// Sphinx scores a word in any heading like a word in the page's title, and breaks ties alphabetically.
// This ranks a result first if its title contains every word of the query.
const TITLE_MATCH_BONUS = 10;

Scorer.score = ([, title, , , score]) => {
  const query = new URLSearchParams(window.location.search).get("q");
  const words = query.toLowerCase().split(/\s+/);
  const isTitleMatch = words.every((word) => title.toLowerCase().includes(word));
  return isTitleMatch ? score + TITLE_MATCH_BONUS : score;
};
