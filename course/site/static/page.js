// The search fetches each page that it finds for an excerpt, which a browser refuses for a file.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

// An excerpt must not give away what is folded: a hint, or the answer to a prediction.
addEventListener("DOMContentLoaded", () => {
  if (typeof Search === "undefined") return;
  const wordsOf = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const each of page.querySelectorAll("details, .tools")) each.remove();
    return wordsOf(page.body.innerHTML, anchor);
  };
});
