using System;
using Retake.Scenes;
using UnityEngine;

namespace Retake.Unity
{
    /// <summary>Stops what would move an object against its playback, and can undo that.</summary>
    internal sealed class Takeover
    {
        private Action undo;

        public Takeover(Outline<Transform> outline)
        {
            foreach (Transform item in outline.Items)
            {
                if (item != null)
                {
                    Take(item, UnityScene.OptionsOf(item));
                }
            }
        }

        public void Undo() => undo?.Invoke();

        private void Take(Transform item, Recordable options)
        {
            if (item.TryGetComponent(out Recordable marked))
            {
                Array.ForEach(marked.disableDuringPlayback, script => Swap(script, s => s.enabled, (s, on) => s.enabled = on, false));
            }
            Swap(item.GetComponent<Rigidbody>(), body => body.isKinematic, (body, on) => body.isKinematic = on, true);
            Swap(item.GetComponent<Rigidbody2D>(), body => body.simulated, (body, on) => body.simulated = on, false);
            if (options != null && options.recordAnimator)
            {
                Swap(item.GetComponent<Animator>(), animator => animator.speed, (animator, speed) => animator.speed = speed, 0f);
            }
            if (options != null && options.recordColor && item.TryGetComponent(out Renderer renderer))
            {
                var block = new MaterialPropertyBlock();
                renderer.GetPropertyBlock(block);
                Remember(renderer, () => renderer.SetPropertyBlock(block));
            }
        }

        private void Swap<T, TValue>(T target, Func<T, TValue> get, Action<T, TValue> set, TValue value) where T : Component
        {
            if (target != null)
            {
                TValue before = get(target);
                Remember(target, () => set(target, before));
                set(target, value);
            }
        }

        // Latest first, in case a script is listed twice.
        private void Remember(Component target, Action restore) => undo = new Action(() =>
        {
            if (target != null)
            {
                restore();
            }
        }) + undo;
    }
}
