using System;
using System.Collections.Generic;
using Retake.Scenes;
using UnityEngine;

namespace Retake.Unity
{
    /// <summary>Marks an object and its children for recording. Disabling it despawns them.</summary>
    /// <remarks>One that is already a part of a marked ancestor only sets the options for its own branch.</remarks>
    [AddComponentMenu("Retake/Recordable")]
    [DisallowMultipleComponent]
    public sealed class Recordable : MonoBehaviour
    {
        /// <summary>The prefab that a player creates. By default, the object's name without "(Clone)".</summary>
        [Tooltip("The prefab that a player creates. By default, the object's name without (Clone).")]
        public string template;

        /// <summary>For an object placed in the scene: a unique name by which a player binds it.</summary>
        [Tooltip("For an object placed in the scene: a unique name by which a player binds it.")]
        public string sceneKey;

        /// <summary>Whether its children are recorded, as they are when it is first enabled.</summary>
        public bool recordChildren = true;

        /// <summary>Whether position, rotation and scale are recorded.</summary>
        public bool recordTransform = true;

        /// <summary>Whether the main colour of renderers is recorded.</summary>
        public bool recordColor;

        /// <summary>Whether the state of animators is recorded.</summary>
        public bool recordAnimator = true;

        /// <summary>Scripts that are turned off during playback.</summary>
        public Behaviour[] disableDuringPlayback = Array.Empty<Behaviour>();

        private Outline<Transform> outline;
        private Recordable home;
        private string resolvedTemplate;

        /// <summary>Whether a playback is driving it.</summary>
        public bool IsPlayed => (home != null ? home : this).Takeover != null;

        /// <summary>The roots that are enabled, for a recorder that starts in mid-game.</summary>
        internal static HashSet<Recordable> Enabled { get; } = new HashSet<Recordable>();

        internal Outline<Transform> Outline => outline ??= new Outline<Transform>(UnityScene.Instance, transform);

        internal Takeover Takeover { get; private set; }

        /// <summary>Marks that it jumped, so that playback does not blend the move.</summary>
        public void Teleport()
        {
            foreach (SceneCapture<Transform> capture in ReplayRecorder.Captures)
            {
                if (capture.EntityOf(transform) is var entity && entity != Entity.None)
                {
                    capture.World.Teleport(entity);
                }
            }
        }

        internal void AddTo(SceneCapture<Transform> capture)
        {
            resolvedTemplate ??= name.Replace("(Clone)", "").Trim();
            capture.Add(transform, string.IsNullOrEmpty(template) ? resolvedTemplate : template, string.IsNullOrEmpty(sceneKey) ? null : sceneKey);
        }

        internal void SetPlayed(bool played)
        {
            if (played == (Takeover != null))
            {
                return;
            }
            Enabled.Remove(this);
            foreach (SceneCapture<Transform> capture in ReplayRecorder.Captures)
            {
                capture.SetLent(transform, played);
            }
            Takeover?.Undo();
            Takeover = played ? new Takeover(Outline) : null;
            if (isActiveAndEnabled)
            {
                OnEnable();
            }
        }

        private void Awake()
        {
            // The outermost one counts, since its outline holds those of the others.
            for (Transform above = transform.parent; above != null; above = above.parent)
            {
                if (above.TryGetComponent(out Recordable marked) && marked.Outline.Contains(transform))
                {
                    home = marked;
                }
            }
            _ = Outline;
        }

        private void OnEnable()
        {
            if (home is null && Takeover == null && Enabled.Add(this))
            {
                foreach (SceneCapture<Transform> capture in ReplayRecorder.Captures)
                {
                    AddTo(capture);
                }
            }
        }

        private void OnDisable()
        {
            Enabled.Remove(this);
            foreach (SceneCapture<Transform> capture in ReplayRecorder.Captures)
            {
                if (home is null)
                {
                    capture.Remove(transform);
                }
                else
                {
                    capture.Despawn(transform);
                }
            }
        }
    }
}
