using System.Collections.Generic;

namespace Retake.Scenes
{
    /// <summary>An engine's tree of objects, each a <typeparamref name="T"/>.</summary>
    public interface IScene<T> where T : class
    {
        /// <summary>Whether an object, or the target of a track, has not been destroyed.</summary>
        bool Exists(object target);

        /// <summary>An object's name, from which keys are made.</summary>
        string NameOf(T item);

        /// <summary>The children that are recorded with an object.</summary>
        IEnumerable<T> PartsOf(T item);

        /// <summary>What is recorded of an object: each track with what it reads and writes.</summary>
        IEnumerable<(Track Track, object Target)> TracksOf(T item);

        /// <summary>An object's parent, or null.</summary>
        T ParentOf(T item);

        /// <summary>Attaches an object to a parent, or to null.</summary>
        void SetParent(T item, T parent);

        /// <summary>Whether an object is switched on, whatever its ancestors are.</summary>
        bool IsActive(T item);

        /// <summary>Switches an object on or off.</summary>
        void SetActive(T item, bool active);

        /// <summary>The outline of a root, which should be the same one each time.</summary>
        Outline<T> OutlineOf(T root);

        /// <summary>The root that was placed in the scene under a key, or null.</summary>
        T Find(string key);

        /// <summary>Hands a root over to a playback, which turns off its scripts, or takes it back.</summary>
        void SetPlayed(T root, bool played);
    }

    /// <summary>Where a playback's objects come from and go to, such as a pool.</summary>
    public interface IFactory<T> where T : class
    {
        /// <summary>Makes an object, best switched off. Null if the template is unknown.</summary>
        T Create(string template);

        /// <summary>Takes an object back. It is switched off, and its parts are attached as they were.</summary>
        void Release(string template, T item);
    }
}
