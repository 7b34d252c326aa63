using static Retake.Interop.Native;

namespace Retake
{
    /// <summary>What happened to an entity or a key.</summary>
    public readonly struct Change
    {
        internal Change(ChangeKind kind, in EntityInfo info, in EntityInfo old) => (Kind, Info, Old) = (kind, info, old);

        /// <summary>What happened.</summary>
        public ChangeKind Kind { get; }

        /// <summary>The entity. For a key, only its name and home are set.</summary>
        public EntityInfo Info { get; }

        /// <summary>How the entity was before a relink. Otherwise the same as <see cref="Info"/>.</summary>
        public EntityInfo Old { get; }
    }

    /// <summary>A kind of change. Later versions may add more: pass over them.</summary>
    public enum ChangeKind : uint
    {
        /// <summary>An entity began. Create its template or, if it has a key, bind that part.</summary>
        Spawned = RETAKE_CHANGE_SPAWNED,
        /// <summary>An entity came into view. Treat it as spawned.</summary>
        Entered = RETAKE_CHANGE_ENTERED,
        /// <summary>An entity has another parent, owner or audience.</summary>
        Relinked = RETAKE_CHANGE_RELINKED,
        /// <summary>A part of a template is gone. Hide it, even if it was never bound.</summary>
        KeyGone = RETAKE_CHANGE_KEY_GONE,
        /// <summary>A part is no longer gone.</summary>
        KeyRestored = RETAKE_CHANGE_KEY_RESTORED,
        /// <summary>An entity gained a component, or arrived with it.</summary>
        Added = RETAKE_CHANGE_ADDED,
        /// <summary>A component has another value.</summary>
        Changed = RETAKE_CHANGE_CHANGED,
        /// <summary>An entity lost a component, or went with it.</summary>
        Removed = RETAKE_CHANGE_REMOVED,
        /// <summary>An entity went out of view, and may enter again.</summary>
        Left = RETAKE_CHANGE_LEFT,
        /// <summary>An entity ended.</summary>
        Despawned = RETAKE_CHANGE_DESPAWNED,
    }
}
