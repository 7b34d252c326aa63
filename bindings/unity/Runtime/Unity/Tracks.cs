using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Retake.Scenes;
using UnityEngine;

namespace Retake.Unity
{
    /// <summary>What the components record, and the schema that holds it.</summary>
    public static class Tracks
    {
        private static readonly Lazy<Dictionary<Type, Track>> Scripts = new Lazy<Dictionary<Type, Track>>(FindScripts);

        /// <summary>Raised as a recorder or a player starts, for the game to add its events and other components.</summary>
        public static event Action<SchemaBuilder> BuildingSchema;

        /// <summary>In the order that they are applied: the transforms of bones overrule their animator.</summary>
        internal static IEnumerable<Track> All =>
            new[] { AnimatorTrack.Track, TransformTrack.Track, ColorTrack.Track }.Concat(Scripts.Value.Values);

        internal static Schema BuildSchema(double tickRate)
        {
            SchemaBuilder builder = All.Aggregate(Schema.Builder().TickRate(tickRate), (each, track) => each.Component(track.Layout));
            BuildingSchema?.Invoke(builder);
            return builder.Build();
        }

        internal static IEnumerable<(Track, object)> Of(Transform item, Recordable options)
        {
            if (options.recordTransform)
            {
                yield return (TransformTrack.Track, item);
            }
            if (options.recordColor && item.TryGetComponent(out Renderer renderer))
            {
                yield return (ColorTrack.Track, renderer);
            }
            if (options.recordAnimator && item.TryGetComponent(out Animator animator))
            {
                yield return (AnimatorTrack.Track, animator);
            }
            foreach (var twins in item.GetComponents<MonoBehaviour>().Where(script => script != null).GroupBy(script => script.GetType()))
            {
                if (Scripts.Value.TryGetValue(twins.Key, out Track track))
                {
                    if (twins.Count() > 1)
                    {
                        Debug.LogWarning($"Retake records only the first {twins.Key.Name} of {item.name}.", item);
                    }
                    yield return (track, twins.First());
                }
            }
        }

        private static Dictionary<Type, Track> FindScripts()
        {
            string retake = typeof(RecordedAttribute).Assembly.GetName().Name;
            bool UsesRetake(Assembly assembly) => !assembly.IsDynamic && assembly.GetReferencedAssemblies().Any(each => each.Name == retake);
            return AppDomain.CurrentDomain.GetAssemblies().Where(UsesRetake).SelectMany(assembly => assembly.GetTypes())
                .Where(type => type.IsSubclassOf(typeof(MonoBehaviour)) && ObjectLayout.Fits(type))
                .ToDictionary(type => type, type => Track.Of(new ObjectLayout(type)));
        }
    }
}
