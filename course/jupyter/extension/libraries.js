// The page's own copies of the libraries that we use. CodeMirror would not work with a second copy.

const NAMES = [
  "@codemirror/language",
  "@codemirror/state",
  "@codemirror/view",
  "@jupyterlab/coreutils",
  "@jupyterlab/notebook",
  "@jupyterlab/services",
];

export const libraries = {};

export async function borrowFrom(shared) {
  for (const name of NAMES) {
    const versions = Object.values(shared[name]); // the page's comes first
    const inUse = versions.find((version) => version.loaded) ?? versions[0];
    libraries[name] = (await inUse.get())();
  }
}
