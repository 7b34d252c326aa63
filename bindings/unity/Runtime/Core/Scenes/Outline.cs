using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

namespace Retake.Scenes
{
    /// <summary>A root object and its parts as they were at first, each part with a key.</summary>
    /// <remarks>
    /// A key is the path from the root, such as <c>arm/hand</c>. Siblings of one name get <c>#2</c> and so on.
    /// A part keeps its key when it is moved, so take the outline before the game changes anything.
    /// </remarks>
    public sealed class Outline<T> where T : class
    {
        private readonly Dictionary<string, int> byKey = new Dictionary<string, int>();
        private readonly Dictionary<T, int> byItem = new Dictionary<T, int>(Identity<T>.Comparer);

        /// <summary>Walks a root and its parts.</summary>
        public Outline(IScene<T> scene, T root)
        {
            var parts = new List<Part> { new Part(scene, root, null, null) };
            for (int parent = 0; parent < parts.Count; parent++)
            {
                byItem[parts[parent].Item] = parent;
                foreach (T child in scene.PartsOf(parts[parent].Item))
                {
                    string path = parent == 0 ? scene.NameOf(child) : $"{parts[parent].Key}/{scene.NameOf(child)}", key = path;
                    for (int twin = 2; !byKey.TryAdd(key, parts.Count); twin++)
                    {
                        key = $"{path}#{twin}";
                    }
                    parts.Add(new Part(scene, child, key, parts[parent].Item));
                }
            }
            Parts = parts.ToArray();
        }

        /// <summary>The root.</summary>
        public T Root => Parts[0].Item;

        /// <summary>The root first, and parents before children.</summary>
        internal Part[] Parts { get; }

        /// <summary>The root and its parts.</summary>
        public IEnumerable<T> Items => Parts.Select(part => part.Item);

        /// <summary>Whether an object is the root or one of its parts.</summary>
        public bool Contains(T item) => byItem.ContainsKey(item);

        internal bool TryFind(string key, out int index) => byKey.TryGetValue(key, out index);

        internal sealed class Part
        {
            public Part(IScene<T> scene, T item, string key, T parent) =>
                (Item, Key, Parent, Tracks) = (item, key, parent, scene.TracksOf(item).ToArray());

            public T Item { get; }

            public string Key { get; }

            public T Parent { get; }

            public (Track Track, object Target)[] Tracks { get; }
        }
    }

    /// <summary>Compares by reference, since an engine may take a destroyed object to equal null.</summary>
    internal sealed class Identity<T> : IEqualityComparer<T> where T : class
    {
        public static readonly Identity<T> Comparer = new Identity<T>();

        public bool Equals(T x, T y) => ReferenceEquals(x, y);

        public int GetHashCode(T obj) => RuntimeHelpers.GetHashCode(obj);
    }
}
