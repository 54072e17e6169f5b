// JupyterLab loads a prebuilt extension through a container with two methods: `init` is given the
// libraries that the page shares, and `get` gives the plugins. A bundler usually writes it. With
// this one, the files beside it are plain modules that the browser runs as they are.
//
// They must not move into a folder named "static", which browsers are told to cache for good.
(() => {
  const entry = document.currentScript.src;
  const load = (file) => import(new URL(file, entry));
  let shared;

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["cuda-matmul-course"] = {
    init(libraries) {
      shared = libraries;
    },
    async get() {
      await (await load("libraries.js")).borrowFrom(shared);
      const { plugin } = await load("plugin.js");
      return () => ({ __esModule: true, default: [plugin] });
    },
  };
})();
