// The search fetches each page that it finds for an excerpt, which a browser refuses for a file.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
