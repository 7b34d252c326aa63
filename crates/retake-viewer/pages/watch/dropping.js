// Takes the file that the user drops or chooses. The page shows one replay in its life, so a later
// file is handed to a fresh page through the browser's own storage.

import { toast } from "../shared/notices.js";

const STORE = "handover";
const HANDED = "#handed";

/**
 * @param {HTMLInputElement} input
 * @param {boolean} isFree Whether the page can take the next file itself.
 * @returns {{first: Promise<File>, close: () => void}} After `close`, files go to a fresh page.
 */
export function chooseFile(input, isFree) {
  /** @type {(file: File) => void} */
  let take = handOver;
  const first = new Promise((resolve) => isFree && (take = resolve));
  input.addEventListener("change", () => input.files?.[0] && take(input.files[0]));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    const file = event.dataTransfer?.files[0];
    if (file) take(file);
  });
  return { first, close: () => void (take = handOver) };
}

/** @returns {Promise<File>} It never settles unless the page before left a file. */
export async function takeHandedFile() {
  const file =
    location.hash === HANDED &&
    (await withStore((store) => {
      const asked = store.get("file");
      store.clear();
      return asked;
    }).catch(() => null));
  return file instanceof File ? file : new Promise(() => {});
}

/** @param {File} file */
async function handOver(file) {
  try {
    await withStore((store) => store.put(file, "file"));
    history.replaceState(null, "", `${location.pathname}${HANDED}`);
    location.reload();
  } catch {
    toast("The browser allows this page no storage. Open it afresh for another file.", "error");
  }
}

/**
 * @param {(store: IDBObjectStore) => IDBRequest} act
 * @returns {Promise<unknown>} Its result, once that is stored.
 */
function withStore(act) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("retake");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, "readwrite");
      const asked = act(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = reject;
    };
  });
}
