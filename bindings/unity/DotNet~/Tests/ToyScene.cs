using System;
using System.Collections.Generic;
using System.Linq;
using Retake.Scenes;

namespace Retake.Tests
{
    /// <summary>An object of an engine with one dimension.</summary>
    internal sealed class Toy
    {
        public readonly List<Toy> Children = new();
        [Recorded] public int health;
        [Recorded] public string label = "";
        public string Name;
        public float X;
        public bool Active = true, Played, Destroyed;
        public Outline<Toy> Outline;

        public Toy(string name, params Toy[] children)
        {
            Name = name;
            Array.ForEach(children, child => child.Attach(this));
        }

        public Toy Parent { get; private set; }

        public float WorldX => X + (Parent?.WorldX ?? 0);

        public bool Shown => Active && !Destroyed && (Parent?.Shown ?? true);

        public bool IsWithin(Toy other) => this == other || (Parent?.IsWithin(other) ?? false);

        public void Attach(Toy parent)
        {
            Assert.True(parent == null || !parent.IsWithin(this));
            Parent?.Children.Remove(this);
            (Parent = parent)?.Children.Add(this);
        }
    }

    /// <summary>A scene with a level that was placed in it, and a pool of puppets.</summary>
    internal sealed class ToyScene : IScene<Toy>, IFactory<Toy>
    {
        private static readonly Track Places = Track.Of<Toy, Place>(
            new Layout<Place>(),
            (toy, attached) => new Place { x = attached ? toy.X : toy.WorldX },
            (toy, attached, place) => toy.X = attached ? place.x : place.x - (toy.Parent?.WorldX ?? 0));

        public static readonly Track[] Tracks = { Places, Track.Of(new ObjectLayout(typeof(Toy))) };
        public static readonly Schema Schema = Schema.Builder().Component(Tracks[0].Layout).Component(Tracks[1].Layout).TickRate(10).Build();

        public readonly Toy Level = new("level", new Toy("wall"), new Toy("wall"), new Toy("door", new Toy("knob")));
        public readonly List<Toy> Made = new();
        public readonly Stack<Toy> Pool = new();

        public ToyScene()
        {
            new Toy("unrecorded", Level).X = 100;
            OutlineOf(Level);
        }

        public Toy Create(string template)
        {
            if (template == "puppet" && Pool.Count == 0)
            {
                Made.Add(new Toy("puppet", new Toy("head", new Toy("hat")), new Toy("cape") { Active = false }) { Active = false });
                Pool.Push(OutlineOf(Made[^1]).Root);
            }
            return template == "puppet" ? Pool.Pop() : null;
        }

        public void Release(string template, Toy item)
        {
            Assert.True(!item.Active && !item.Played && item.Parent == null && item.Children.Count == 2 && !Pool.Contains(item));
            Pool.Push(item);
        }

        public bool Exists(object target) => !((Toy)target).Destroyed;

        public string NameOf(Toy item) => item.Name;

        public IEnumerable<Toy> PartsOf(Toy item) => item.Children;

        public IEnumerable<(Track, object)> TracksOf(Toy item) => Tracks.Select(track => (track, (object)item));

        public Toy ParentOf(Toy item) => item.Parent;

        public void SetParent(Toy item, Toy parent) => item.Attach(parent);

        public bool IsActive(Toy item) => item.Active;

        public void SetActive(Toy item, bool active) => item.Active = active;

        public Outline<Toy> OutlineOf(Toy root) => root.Outline ??= new Outline<Toy>(this, root);

        public Toy Find(string key) => key == "level" ? Level : null;

        public void SetPlayed(Toy root, bool played) => root.Played = played;

        /// <summary>All that can be seen, in an order that does not depend on which puppet is which.</summary>
        public string Picture() => string.Join("\n", Made.Append(Level).SelectMany(root => root.Outline.Items).Where(toy => toy.Shown)
            .Select(toy => $"{toy.Name} {toy.health} {toy.label} at {toy.WorldX}").OrderBy(line => line, StringComparer.Ordinal));

        private struct Place
        {
            [Recorded(Precision = 0.5)] public float x;
        }
    }
}
